//! Each case, as raw calls into NVIDIA's libraries, on the queue's stream.

use super::cases::{Case, Routine::*};
use super::data::{Data, Run};
use super::{Outcome, call};
use mathmux::elementwise::{self as ew, InPlace};
use mathmux::{Batch, Complex, Element, ElementType, Queue, Real, Scalar, Vector, fft};
use mathmux_loader::{Binding, Library, typed_name};
use std::ffi::c_void;
use std::ptr::null_mut;

type Handle = *mut c_void;

// `CUBLAS_OP_N`, `CUBLAS_FILL_MODE_LOWER`, `CUBLAS_SIDE_LEFT`, `CUBLAS_DIAG_NON_UNIT` and
// `CUSOLVER_EIG_MODE_VECTOR`.
const NO: i32 = 0;
const LOWER: i32 = 0;
const LEFT: i32 = 0;
const NON_UNIT: i32 = 0;
const VECTORS: i32 = 1;

/// `cudaDataType`
fn data_type<T: Element>() -> i32 {
    i32::from(size_of::<T::Part>() == 8) + if T::TYPE.is_complex() { 4 } else { 0 }
}

fn check(status: i32) -> Outcome {
    if status == 0 {
        Ok(())
    } else {
        Err(format!("the vendor's call returned status {status}").into())
    }
}

/// The libraries and their handles, which last as long as the process.
pub struct Cuda {
    q: Queue,
    libraries: Vec<Library>,
    blas: Handle,
    solver: Handle,
    params: Handle,
}

/// A plan of cuFFT's, whose work area may be large.
struct FftPlan {
    handle: i32,
    destroy: usize,
}

impl FftPlan {
    /// Through a method, a closure captures the whole plan.
    fn handle(&self) -> i32 {
        self.handle
    }
}

impl Drop for FftPlan {
    fn drop(&mut self) {
        // SAFETY: this is its last use.
        unsafe { call!(self.destroy => i32; self.handle) };
    }
}

/// Runs `$body` with the named operands as pointers, and checks its status.
macro_rules! once {
    ([$($operand:ident),*] => $body:expr) => {
        Box::new(move |_data: &mut Data<T>| {
            $(let $operand = _data.$operand.as_mut_ptr();)*
            // SAFETY: the arguments are the function's, for operands of the case's shapes.
            check(unsafe { $body })
        })
    };
}

/// A function of cuSOLVER's that takes these arguments, its workspaces, and `info`. The second list
/// is its query's, if that differs.
macro_rules! with_workspace {
    ($cuda:ident, $data:ident, $name:literal, $operands:tt => $arguments:tt) => {
        with_workspace!($cuda, $data, $name, $operands => $arguments $arguments)
    };
    ($cuda:ident, $data:ident, $name:literal, [$($operand:ident),*] => ($($argument:expr),*) ($($asked:expr),*)) => {{
        let (f, query) = ($cuda.find($name, T::TYPE)?, $cuda.find(concat!($name, "_bufferSize"), T::TYPE)?);
        let (solver, params, mut on_device, mut on_host) = ($cuda.solver, $cuda.params, 0_usize, 0_usize);
        $(let $operand = $data.$operand.as_mut_ptr();)*
        // SAFETY: a query only writes the two sizes.
        check(unsafe { call!(query; solver, params, $($asked,)* &mut on_device, &mut on_host) })?;
        let (mut device, mut host) = (Vector::<u8>::zeros(&$cuda.q, on_device)?, vec![0_u8; on_host]);
        let mut info = Vector::<i32>::zeros(&$cuda.q, 1)?;
        once!([$($operand),*] => {
            call!(f; solver, params, $($argument,)* device.as_mut_ptr(), on_device, host.as_mut_ptr(), on_host, info.as_mut_ptr())
        })
    }};
}

impl Cuda {
    pub fn new(q: &Queue) -> Outcome<Cuda> {
        let libraries =
            q.device().libraries.iter().map(|library| Library::open(&library.path, Binding::Local));
        let libraries = libraries.collect::<Result<_, _>>()?;
        let mut cuda = Cuda {
            q: q.clone(),
            libraries,
            blas: null_mut(),
            solver: null_mut(),
            params: null_mut(),
        };
        let (stream, mut handles) =
            (q.raw_stream().ok_or("the queue has no stream")?, [null_mut::<c_void>(); 3]);
        let find = |name| cuda.find(name, ElementType::F64);
        // SAFETY: the queue's context is current on this thread, and the queue is kept.
        unsafe {
            check(call!(find("cublasCreate_v2")?; &mut handles[0]))?;
            check(call!(find("cublasSetStream_v2")?; handles[0], stream))?;
            check(call!(find("cusolverDnCreate")?; &mut handles[1]))?;
            check(call!(find("cusolverDnSetStream")?; handles[1], stream))?;
            check(call!(find("cusolverDnCreateParams")?; &mut handles[2]))?;
        }
        [cuda.blas, cuda.solver, cuda.params] = handles;
        Ok(cuda)
    }

    fn find(&self, pattern: &str, ty: ElementType) -> Outcome<usize> {
        let name = typed_name(pattern, ty);
        self.libraries
            .iter()
            .find_map(|library| library.symbol(&name))
            .ok_or_else(|| format!("no {name}").into())
    }

    /// The name of the library that has a case.
    pub fn name(case: &Case) -> &'static str {
        match case.routine {
            Upload => "cuMemcpy",
            Fft | Convolve => "cuFFT",
            Axpy | Gemm | Trsm => "cuBLAS",
            Getrf | Getrs if case.is_batch => "cuBLAS",
            _ => "cuSOLVER",
        }
    }

    pub fn prepare<T: Scalar>(&self, case: &Case, data: &mut Data<T>) -> Outcome<Run<T>> {
        if matches!(case.routine, Fft | Convolve) {
            return self.transforms(case, data);
        } else if case.is_batch {
            return self.batch(case, data);
        }
        let (n, wide, one, zero, blas) =
            (case.n as i32, case.n as i64, T::one(), T::zero(), self.blas);
        let (ty, real, find) =
            (data_type::<T>(), data_type::<T::Real>(), |name| self.find(name, T::TYPE));
        Ok(match case.routine {
            Axpy => {
                let (f, len, count) = (find("cublas!axpy_v2")?, case.n, case.count);
                once!([a, b] => (0..count).fold(0, |status, k| {
                    status | call!(f => i32; blas, n, &one, a.add(k * len), 1_i32, b.add(k * len), 1_i32)
                }))
            }
            Gemm => {
                let f = find("cublas!gemm_v2")?;
                once!([a, b, c] => call!(f; blas, NO, NO, n, n, n, &one, a, n, b, n, &zero, c, n))
            }
            Potrf => {
                with_workspace!(self, data, "cusolverDnXpotrf", [a] => (LOWER, wide, ty, a, wide, ty))
            }
            Getrf => {
                let mut pivots = Vector::<i64>::zeros(&self.q, case.n)?;
                with_workspace!(self, data, "cusolverDnXgetrf", [a] =>
                    (wide, wide, ty, a, wide, pivots.as_mut_ptr(), ty) (wide, wide, ty, a, wide, ty))
            }
            Geqrf => {
                with_workspace!(self, data, "cusolverDnXgeqrf", [a, b] => (wide, wide, ty, a, wide, ty, b, ty))
            }
            Heevd => with_workspace!(self, data, "cusolverDnXsyevd", [a, values] =>
                (VECTORS, LOWER, wide, ty, a, wide, real, values, ty)),
            Gesvd => with_workspace!(self, data, "cusolverDnXgesvd", [a, b, c, values] =>
                (b'S' as i8, b'S' as i8, wide, wide, ty, a, wide, real, values, ty, b, wide, ty, c, wide, ty)),
            Upload => {
                let (f, host) = (find("cuMemcpyHtoD_v2")?, data.a.to_vec()?);
                once!([b] => call!(f; b, host.as_ptr(), size_of_val(&host[..])))
            }
            other => return Err(format!("there is no case of {other:?} on a GPU").into()),
        })
    }

    /// A convolution's product is mathmux's, and its filter is transformed beforehand.
    fn transforms<T: Scalar>(&self, case: &Case, data: &mut Data<T>) -> Outcome<Run<T>> {
        // `CUFFT_FORWARD`, `CUFFT_INVERSE`, and `CUFFT_C2C` or `CUFFT_Z2Z`.
        let (forward, inverse, ty) =
            (-1_i32, 1_i32, if T::TYPE == ElementType::C32 { 0x29 } else { 0x69_i32 });
        let (q, find, mut handle) = (self.q.clone(), |name| self.find(name, T::TYPE), 0_i32);
        // SAFETY: the queue's context is current on this thread, and the queue is kept.
        unsafe {
            check(call!(find("cufftPlan1d")?; &mut handle, case.n as i32, ty, case.count as i32))?;
            check(
                call!(find("cufftSetStream")?; handle, q.raw_stream().ok_or("the queue has no stream")?),
            )?;
        }
        let (plan, f) = (FftPlan { handle, destroy: find("cufftDestroy")? }, find("cufftXtExec")?);
        if case.routine == Fft {
            return Ok(once!([a, c] => call!(f; plan.handle(), a, c, forward)));
        }
        let mut gains = Vector::<Complex<T::Real>>::zeros(&q, case.n)?;
        let filter = data.as_complex()?.b.matrix(0)?.block(..case.taps(), ..)?;
        ew::div(
            &q,
            filter,
            &[Complex::from(<T::Real as Real>::nearest(case.n as f64))],
            gains.slice_mut(..case.taps())?,
        )?;
        fft::fft(&q, InPlace, &mut gains)?;
        Ok(Box::new(move |data| {
            let (a, c) = (data.a.as_mut_ptr(), data.c.as_mut_ptr());
            // SAFETY: as in `once`.
            check(unsafe { call!(f; plan.handle(), a, c, forward) })?;
            ew::mul(&q, InPlace, &gains, &mut data.as_complex()?.c)?;
            // SAFETY: as in `once`.
            check(unsafe { call!(f; plan.handle(), c, c, inverse) })
        }))
    }

    /// The address of each matrix, on the device.
    fn addresses<T: Scalar>(&self, batch: &Batch<T>) -> Outcome<Vector<u64>> {
        let (first, len) = (batch.as_ptr(), batch.rows() * batch.cols());
        Ok(Vector::from_fn(&self.q, batch.count(), |k| first.wrapping_add(k * len) as u64)?)
    }

    fn batch<T: Scalar>(&self, case: &Case, data: &mut Data<T>) -> Outcome<Run<T>> {
        let (n, count, area) = (case.n as i32, case.count as i32, (case.n * case.n) as i64);
        let (blas, solver, one, zero) = (self.blas, self.solver, T::one(), T::zero());
        let find = |name| self.find(name, T::TYPE);
        if case.routine == Gemm {
            let f = find("cublas!gemmStridedBatched")?;
            return Ok(
                once!([a, b, c] => call!(f; blas, NO, NO, n, n, n, &one, a, n, area, b, n, area, &zero, c, n, area, count)),
            );
        }
        let a = self.addresses(&data.a)?;
        let mut info = Vector::<i32>::zeros(&self.q, case.count)?;
        let mut pivots = Vector::<i32>::zeros(&self.q, case.n * case.count)?;
        Ok(match case.routine {
            Trsm => {
                let (f, b) = (find("cublas!trsmBatched")?, self.addresses(&data.b)?);
                once!([] => call!(f; blas, LEFT, LOWER, NO, NON_UNIT, n, n, &one, a.as_ptr(), n, b.as_ptr(), n, count))
            }
            Potrf => {
                let f = find("cusolverDn!potrfBatched")?;
                once!([] => call!(f; solver, LOWER, n, a.as_ptr(), n, info.as_mut_ptr(), count))
            }
            Potrs => {
                self.batch(&Case { routine: Potrf, ..*case }, data)?(data)?;
                let (f, b) = (find("cusolverDn!potrsBatched")?, self.addresses(&data.b)?);
                once!([] => call!(f; solver, LOWER, n, 1_i32, a.as_ptr(), n, b.as_ptr(), n, info.as_mut_ptr(), count))
            }
            Getrf => {
                let f = find("cublas!getrfBatched")?;
                once!([] => call!(f; blas, n, a.as_ptr(), n, pivots.as_mut_ptr(), info.as_mut_ptr(), count))
            }
            Getrs => {
                let (factor, f, b) = (
                    find("cublas!getrfBatched")?,
                    find("cublas!getrsBatched")?,
                    self.addresses(&data.b)?,
                );
                // SAFETY: as in `once`.
                check(unsafe {
                    call!(factor; blas, n, a.as_ptr(), n, pivots.as_mut_ptr(), info.as_mut_ptr(), count)
                })?;
                once!([] => call!(f; blas, NO, n, 1_i32, a.as_ptr(), n, pivots.as_ptr(), b.as_ptr(), n, &mut 0_i32, count))
            }
            other => return Err(format!("there is no case of {other:?} as a batch").into()),
        })
    }
}
