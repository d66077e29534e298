//! Functions beyond the reference BLAS. One name means different things in different libraries,
//! so each is used only where its meaning is known.

use crate::bind::{ByValue, Fortran, Functions, Groups};
use crate::{Interface, Session, Vendor};
use mathmux_api::calls::GemmMixed;
use mathmux_api::{Batched, Element, Table, bf16, f16};
use mathmux_loader::blas::{bind_batches, bind_dgmm, bind_gemmt, bind_groupable};
use mathmux_loader::{Binder, Int, Plain, Renamed, Stride, Symbols, Value, bind};

const COLUMN_MAJOR: u8 = b'C';

pub(crate) fn bind<I: Int>(table: &mut Table<Session>, interface: Interface<'_>) {
    let Interface { blas, vendor, naming, wide, .. } = interface;
    let symbols = naming.fortran_symbols(blas);
    let fortran = &mut Functions::<Fortran<I>>::new(table, &symbols);
    if matches!(vendor, Vendor::Mkl | Vendor::OpenBlas | Vendor::Blis) {
        bind! { fortran;
            scalar Axpby { alpha, beta, x, y } "?axpby" (x.rows(), Value(alpha), x, x.inc(), Value(beta), y, y.inc());
        }
    }
    match vendor {
        // Its `gemmt` conjugates an input in place, and its `imatcopy` exits when memory is short.
        Vendor::OpenBlas => bind! { fortran;
            scalar Omatcopy { op, alpha, a, b } "?omatcopy"
                (Value(COLUMN_MAJOR), op, a.rows(), a.cols(), Value(alpha), a, a.ld(), b, b.ld());
        },
        Vendor::Blis => bind_gemmt(fortran),
        Vendor::Mkl => {
            bind_gemmt(fortran);
            // Its `hgemm` takes 16-bit factors, and its 8-bit `gemm` saturates on older processors.
            half_gemm::<f16>(fortran, "gemm_f16f16f32");
            half_gemm::<bf16>(fortran, "gemm_bf16bf16f32");
            mkl_copies(&mut Functions::new(table, blas));
            if wide {
                mkl_batches(table, &symbols);
            }
        }
        Vendor::Netlib | Vendor::Other => {}
    }
}

fn half_gemm<T: Element>(fortran: &mut impl Binder, name: &str) {
    fortran.bind(name, |&GemmMixed::<T, f32> { op_a, op_b, alpha, beta, a, b, c }| {
        let (m, n, k) = (c.rows(), c.cols(), a.shape_after(op_a).1);
        (
            op_a,
            op_b,
            m,
            n,
            k,
            Value(alpha as f32),
            a,
            a.ld(),
            b,
            b.ld(),
            Value(beta as f32),
            c,
            c.ld(),
        )
    });
}

/// MKL's batches, whose strides have the width of its other integers.
fn mkl_batches(table: &mut Table<Session>, symbols: &dyn Symbols) {
    let strided = Renamed(symbols, |name: &str| format!("{name}_batch_strided"));
    let strided = &mut Functions::<Fortran<i64>>::new(table, &strided);
    bind_batches(strided);
    bind! { strided;
        scalar Dgmm { side, a, x, c } "?dgmm"
            (side, c.rows(), c.cols(), a, a.ld(), Stride(*a), x, x.inc(), Stride(*x), c, c.ld(), Stride(*c), 1_usize);
    }
    let grouped = Renamed(symbols, |name: &str| format!("{name}_batch"));
    let groups = &mut Groups::<i64>(Functions::new(table, &grouped));
    bind_groupable(groups);
    bind_dgmm(groups);
}

/// MKL's C functions for copies, which take `size_t` under any interface layer.
///
/// Its batched `imatcopy` is left out: it does nothing to gapless matrices that are not square.
fn mkl_copies(mkl: &mut Functions<'_, ByValue<i64>>) {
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
