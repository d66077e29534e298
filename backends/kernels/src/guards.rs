//! The host's side of `guards.cu`.
//!
//! Without a run-time compiler, the host looks at a copy. That costs far less than leaving the whole
//! routine to it.

use crate::map::{self, FAMILY, Map};
use crate::{Launcher, Scratch};
use mathmux_api::{Direction, Part, RawOperand, Real, Result, Scalar, Transfer, Uplo};

/// Runs an LU factorization, and then puts NaN on the diagonal of each matrix that held one, so
/// that every solve and determinant shows it. cuSOLVER reads NaN as zero.
///
/// # Safety
/// `a` is writable device memory, and column-major.
pub unsafe fn keeping_nan<T: Scalar>(
    stream: &dyn Launcher,
    a: RawOperand<T>,
    factor: &dyn Fn() -> Result<()>,
) -> Result<()> {
    let nan = T::from_real(Real::nearest(f64::NAN));
    if !map::is_usable(stream, T::TYPE) {
        let is_nan = |x: &T| x.real().into().is_nan() || x.imag().into().is_nan();
        let mut spoiled = Vec::new();
        // SAFETY: the caller vouches for each matrix, and so for its first element.
        unsafe {
            for matrix in matrices(a) {
                spoiled.extend(download(stream, matrix)?.iter().any(is_nan).then_some(matrix));
            }
            factor()?;
            return spoiled.into_iter().try_for_each(|matrix| upload(stream, &[nan], matrix));
        }
    }
    let module = FAMILY.module(stream, T::TYPE, 0)?;
    let (_memory, flags) = Scratch::matrices::<i32>(stream, [1, 1, a.count()])?;
    // SAFETY: the caller vouches for `a`, and each of its matrices has a new flag.
    unsafe {
        stream.zero(flags.origin, flags.len() * size_of::<i32>())?;
        Map::new(c"map_find_nan").launch(stream, module, &[*a, flags.broadcast(a.shape)])?;
        factor()?;
        let views = [a.diagonal(), flags.broadcast(a.diagonal().shape)];
        Map::with(c"map_fill_flagged", [nan]).launch(stream, module, &views)
    }
}

/// Clears the off-diagonal elements of balanced Hermitian matrices whose squares would lose digits
/// to underflow. They lie far below the rounding error, but cuSOLVER makes reflectors from them that
/// are not unitary, which spoils the large eigenvalues too.
///
/// # Safety
/// `a` is writable device memory, and dense.
pub unsafe fn flush_negligible<T: Scalar>(
    stream: &dyn Launcher,
    uplo: Uplo,
    a: RawOperand<T>,
) -> Result<()> {
    /// Elements may still shrink during the reduction.
    const MARGIN: f64 = 16.0;
    let smallest_normal =
        if size_of::<T::Real>() == 4 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
    let (part, least) = (Part::Triangle(uplo), MARGIN * smallest_normal.sqrt());
    if !map::is_usable(stream, T::TYPE) {
        let (n, is_small) = (a.rows(), |part: T::Real| f64::abs(part.into()) < least);
        // SAFETY: the caller vouches for each matrix, and its copy has as many elements.
        return matrices(a).try_for_each(|matrix| unsafe {
            let mut values = download(stream, matrix)?;
            for (j, column) in values.chunks_mut(n).enumerate() {
                for i in part.rows(j, n).filter(|&i| i != j) {
                    if is_small(column[i].real()) && is_small(column[i].imag()) {
                        column[i] = T::zero();
                    }
                }
            }
            upload(stream, &values, matrix)
        });
    }
    let module = FAMILY.module(stream, T::TYPE, 0)?;
    // SAFETY: the caller vouches for `a`, and the module is that of its type.
    unsafe { Map { part, shift: least, ..Map::new(c"map_flush") }.launch(stream, module, &[*a]) }
}

fn matrices<T: Scalar>(batch: RawOperand<T>) -> impl Iterator<Item = RawOperand<T>> {
    (0..batch.count()).map(move |k| batch.map(|view| view.narrowed(2, k, 1)))
}

/// # Safety
/// `a` is one column-major matrix in the device's memory.
unsafe fn download<T: Scalar>(stream: &dyn Launcher, a: RawOperand<T>) -> Result<Vec<T>> {
    let mut values = mathmux_api::memory::with_capacity(a.len())?;
    values.resize(a.len(), T::zero());
    let (target, bytes) = (values.as_mut_ptr().cast(), size_of_val(&values[..]));
    // SAFETY: the dense copy has as many elements as `values`, which outlives the wait.
    unsafe {
        let (_memory, dense) = Scratch::copy_of(stream, a)?;
        let transfer = Transfer::run(Direction::Download, dense.origin, target, bytes);
        stream.transfer(transfer).and(stream.sync()).map(|()| values)
    }
}

/// # Safety
/// `a` starts with that many writable elements in a row, in the device's memory.
unsafe fn upload<T: Scalar>(stream: &dyn Launcher, values: &[T], a: RawOperand<T>) -> Result<()> {
    let (source, bytes) = (values.as_ptr().cast(), size_of_val(values));
    // SAFETY: the caller vouches for `a`, and `values` outlives the wait.
    unsafe { stream.transfer(Transfer::run(Direction::Upload, source, a.origin, bytes)) }
        .and(stream.sync())
}
