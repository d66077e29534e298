//! Functions beyond the reference BLAS. One name means different things in different libraries,
//! so each is used only where its meaning is known.

use crate::binder::Functions;
use crate::convention::{ByValue, Fortran, LETTERS, callee};
use crate::groups::{Groups, LEAST_ORDER, MOST_PROBLEMS};
use crate::integers::NoInfo;
use crate::wrapper::Guard;
use crate::{Interface, Session, Vendor};
use mathmux_api::calls::raw::{GemmMixed, Omatcopy, Potrs};
use mathmux_api::{Batched, Element, Grouped, RawCall, Scalar, Table, bf16, f16, for_types};
use mathmux_api::{Diag, Op, RawOperand, Result, Uplo, memory};
use mathmux_loader::bind;
use mathmux_loader::blas::{bind_batches, bind_dgmm, bind_gemmt, bind_groupable};
use mathmux_loader::{Arguments, Binder, Plain, Renamed, Stride, Symbols, Value, Width};

const COLUMN_MAJOR: u8 = b'C';

pub(crate) fn bind(table: &mut Table<Session>, interface: Interface<'_>, guards: &[Guard]) {
    let Interface { blas, vendor, naming, width, .. } = interface;
    let symbols = naming.fortran_symbols(blas);
    let fortran = &mut Functions::<Fortran>::new(table, &symbols, width, guards);
    if matches!(vendor, Vendor::Mkl | Vendor::OpenBlas | Vendor::Blis) {
        bind! { fortran;
            scalar Axpby { alpha, beta, x, y } "?axpby" (x.rows(), Value(alpha), x, x.inc(), Value(beta), y, y.inc());
        }
    }
    match vendor {
        // Its `gemmt` conjugates an input in place, and its `imatcopy` exits when memory is short.
        Vendor::OpenBlas => {
            for_types!(T in scalar => potrs_by_vectors::<T>(fortran));
            bind! { fortran;
                scalar Omatcopy { op, alpha, a, b } "?omatcopy"
                    (Value(COLUMN_MAJOR), op, a.rows(), a.cols(), Value(alpha), a, a.ld(), b, b.ld());
            }
        }
        Vendor::Blis => bind_gemmt(fortran),
        Vendor::Mkl => {
            bind_gemmt(fortran);
            // Its `hgemm` takes 16-bit factors, and its 8-bit `gemm` saturates on older processors.
            half_gemm::<f16>(fortran, "gemm_f16f16f32");
            half_gemm::<bf16>(fortran, "gemm_bf16bf16f32");
            let c = &mut Functions::new(table, blas, Width::Wide, guards);
            mkl_copies(c);
            for_types!(T in scalar => mkl_omatcopy_group::<T>(c));
            if width == Width::Wide {
                mkl_batches(table, &symbols, guards);
            }
        }
        Vendor::Netlib | Vendor::Other => {}
    }
}

/// OpenBLAS's `potrs` packs the whole factor even for one right-hand side, which `trsv` does not.
fn potrs_by_vectors<T: Scalar>(fortran: &mut Functions<'_, Fortran>) {
    /// From this order on, the packing costs more than `trsv`'s own set-up.
    const LARGE: usize = 64;
    type Trsv<T> = (Uplo, Op, Diag, usize, RawOperand<T>, usize, RawOperand<T>, isize);
    type Whole<T> = (Uplo, usize, usize, RawOperand<T>, usize, RawOperand<T>, usize, NoInfo);
    let find = |name, signature| fortran.address(name, Potrs::<T>::KEY, signature);
    let trsv = find("?trsv", <Trsv<T> as Arguments<Fortran>>::signature::<()>());
    let potrs = find("?potrs", <Whole<T> as Arguments<Fortran>>::signature::<()>());
    let (Some(trsv), Some(potrs)) = (trsv, potrs) else { return };
    let width = fortran.width;
    fortran.add(potrs, move |session, &Potrs::<T> { uplo, a, b }, size| {
        let (n, first) =
            (a.rows(), if uplo == Uplo::Lower { Op::None } else { Op::adjoint(T::TYPE) });
        // SAFETY: these are the functions' arguments, and the call is valid.
        session.run(size, || unsafe {
            if b.cols() > 1 || n < LARGE {
                let arguments: Whole<T> = (uplo, n, b.cols(), a, a.ld(), b, b.ld(), NoInfo);
                return callee::<Fortran>(potrs, &width).invoke(arguments);
            }
            for op in [first, first.inverse(T::TYPE)] {
                let arguments: Trsv<T> = (uplo, op, Diag::NonUnit, n, a, a.ld(), b, 1);
                callee::<Fortran>(trsv, &width).invoke::<()>(arguments);
            }
        })
    });
}

fn half_gemm<T: Element>(fortran: &mut impl Binder, name: &str) {
    #[rustfmt::skip]
    let arguments = |&GemmMixed { op_a, op_b, alpha, beta, a, b, c }: &GemmMixed<T, f32>, _: &()| (
        op_a, op_b, c.rows(), c.cols(), a.shape_after(op_a).1,
        Value(alpha as f32), a, a.ld(), b, b.ld(), Value(beta as f32), c, c.ld(),
    );
    // SAFETY: these are the arguments of `sgemm`, with inputs of the type that the name gives.
    unsafe { fortran.bind(name, arguments) }
}

/// MKL's batches, whose strides have the width of its other integers.
fn mkl_batches(table: &mut Table<Session>, symbols: &dyn Symbols, guards: &[Guard]) {
    let strided = Renamed(symbols, |name: &str| format!("{name}_batch_strided"));
    let strided = &mut Functions::<Fortran>::new(table, &strided, Width::Wide, guards);
    bind_batches(strided);
    crate::lapack::bind_batches(strided);
    bind! { strided;
        scalar Dgmm { side, a, x, c } "?dgmm"
            (side, c.rows(), c.cols(), a, a.ld(), Stride(*a), x, x.inc(), Stride(*x), c, c.ld(), Stride(*c), 1_usize);
    }
    let grouped = Renamed(symbols, |name: &str| format!("{name}_batch"));
    let groups = &mut Groups(Functions::new(table, &grouped, Width::Wide, guards));
    bind_groupable(groups);
    bind_dgmm(groups);
}

/// MKL's C functions for copies, which take `size_t` under any interface layer.
///
/// Its batches of `imatcopy` are left out: the strided one goes wrong on gapless matrices that are
/// not square.
fn mkl_copies(mkl: &mut Functions<'_, ByValue>) {
    bind! { mkl;
        scalar Omatcopy { op, alpha, a, b } "MKL_!omatcopy"
            (Plain(COLUMN_MAJOR), op, a.rows(), a.cols(), Plain(alpha), a, a.ld(), b, b.ld());
        scalar Imatcopy { op, alpha, a } "MKL_!imatcopy"
            (Plain(COLUMN_MAJOR), op, a.rows(), a.cols(), Plain(alpha), a, a.ld(), a.transposed_ld());
        scalar Omatadd { op_a, op_b, alpha, beta, a, b, c } "MKL_!omatadd"
            (Plain(COLUMN_MAJOR), op_a, op_b, c.rows(), c.cols(), Plain(alpha), a, a.ld(), Plain(beta), b, b.ld(), c, c.ld());
    }
    bind! { mkl, Batched;
        scalar Omatcopy { op, alpha, a, b } "MKL_!omatcopy_batch_strided"
            (Plain(COLUMN_MAJOR), op, a.rows(), a.cols(), Plain(alpha), a, a.ld(), Stride(*a), b, b.ld(), Stride(*b), b.count());
        scalar Omatadd { op_a, op_b, alpha, beta, a, b, c } "MKL_!omatadd_batch_strided"
            (Plain(COLUMN_MAJOR), op_a, op_b, c.rows(), c.cols(), Plain(alpha), a, a.ld(), Stride(*a),
             Plain(beta), b, b.ld(), Stride(*b), c, c.ld(), Stride(*c), c.count());
    }
}

/// Unlike MKL's other groups, this one takes its layout and its count by value.
fn mkl_omatcopy_group<T: Scalar>(mkl: &mut Functions<'_, ByValue>) {
    type List<T> = *const T;
    #[rustfmt::skip]
    type Line<T> = (
        Plain<u8>, Plain<List<u8>>, Plain<List<usize>>, Plain<List<usize>>, Plain<List<T>>,
        Plain<List<*mut T>>, Plain<List<usize>>, Plain<List<*mut T>>, Plain<List<usize>>,
        usize, Plain<List<usize>>,
    );
    let (name, key) = ("MKL_!omatcopy_batch", Omatcopy::<T>::KEY);
    let Some(function) = mkl.address(name, key, <Line<T> as Arguments<ByValue>>::signature::<()>())
    else {
        return;
    };
    let run = move |session: &Session, calls: &[Omatcopy<T>], size| {
        fn each<C, V>(calls: &[C], value: impl Fn(&C) -> V) -> Result<Vec<V>> {
            memory::collect(calls.iter().map(value))
        }
        let (ops, alphas) =
            (each(calls, |c| LETTERS.op[c.op as usize] as u8)?, each(calls, |c| c.alpha)?);
        let (rows, cols) = (each(calls, |c| c.a.rows())?, each(calls, |c| c.a.cols())?);
        let (a, lda) = (each(calls, |c| c.a.ptr())?, each(calls, |c| c.a.ld())?);
        let (b, ldb) = (each(calls, |c| c.b.ptr())?, each(calls, |c| c.b.ld())?);
        let ones = each(calls, |_| 1)?;
        #[rustfmt::skip]
        let line: Line<T> = (
            Plain(COLUMN_MAJOR), Plain(ops.as_ptr()), Plain(rows.as_ptr()), Plain(cols.as_ptr()),
            Plain(alphas.as_ptr()), Plain(a.as_ptr()), Plain(lda.as_ptr()), Plain(b.as_ptr()),
            Plain(ldb.as_ptr()), calls.len(), Plain(ones.as_ptr()),
        );
        // SAFETY: the line is the function's, each list has an item a problem, and the calls are valid.
        session.run(size, || unsafe { callee::<ByValue>(function, &Width::Wide).invoke(line) })
    };
    mkl.add(function, move |session, group: &Grouped<Omatcopy<T>>, size| {
        group.calls().chunks(MOST_PROBLEMS).try_for_each(|calls| run(session, calls, size))
    });
    mkl.only_from_order(Grouped::<Omatcopy<T>>::KEY, LEAST_ORDER);
}
