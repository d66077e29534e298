//! The table of BLAS and LAPACK functions.

use crate::bind::{Cblas, Fortran, Functions, Integers, NoInfo};
use crate::{Interface, Session};
use mathmux_api::{Op, Table};
use mathmux_loader::{Int, bind, blas::bind_standard};

/// Like [`bind!`], for functions that return the call's `result`.
macro_rules! bind_returning {
    ($binder:expr; $($types:tt $Call:ident { $($field:ident),* } $name:literal ($($argument:expr),*);)*) => {$(
        mathmux_api::for_types!(T in $types => $binder.bind_returning(
            &mathmux_loader::typed_name($name, <T as mathmux_api::Element>::TYPE),
            |&mathmux_api::calls::$Call::<T> { $($field,)* .. }| ($($argument,)*),
            |call| call.result,
        ));
    )*};
}

/// The entries for each function that the libraries have.
pub fn table(interface: Interface<'_>) -> Table<Session> {
    if interface.wide { table_of::<i64>(interface) } else { table_of::<i32>(interface) }
}

fn table_of<I: Int>(Interface { blas, lapack, naming, .. }: Interface<'_>) -> Table<Session> {
    let mut table = Table::default();
    bind_standard(&mut Functions::<Fortran<I>>::new(&mut table, &naming.fortran_symbols(blas)));
    reductions::<I>(&mut Functions::new(&mut table, &naming.c_symbols(blas)));
    if let Some(lapack) = lapack {
        factorizations::<I>(&mut Functions::new(&mut table, &naming.fortran_symbols(lapack)));
    }
    table
}

/// Fortran compilers disagree on how to return `f32` and complex values, so these go by CBLAS.
fn reductions<I: Int>(cblas: &mut Functions<'_, Cblas<I>>) {
    bind_returning! { cblas;
        real Dot { x, y } "cblas_?dot" (x.rows(), x, x.inc(), y, y.inc());
        real Dotc { x, y } "cblas_?dot" (x.rows(), x, x.inc(), y, y.inc());
        scalar Nrm2 { x } "cblas_{|#}?nrm2" (x.rows(), x, x.inc());
    }
    bind! { cblas;
        complex Dot { x, y, result } "cblas_?dotu_sub" (x.rows(), x, x.inc(), y, y.inc(), result);
        complex Dotc { x, y, result } "cblas_?dotc_sub" (x.rows(), x, x.inc(), y, y.inc(), result);
    }
}

fn factorizations<I: Int>(lapack: &mut Functions<'_, Fortran<I>>) {
    bind! { lapack;
        scalar Potrf { uplo, a, info } "?potrf" (uplo, a.rows(), a, a.ld(), Integers(info));
        scalar Potrs { uplo, a, b } "?potrs"
            (uplo, a.rows(), b.cols(), a, a.ld(), b, b.ld(), NoInfo);
        scalar Getrf { a, pivots, info } "?getrf"
            (a.rows(), a.cols(), a, a.ld(), Integers(pivots), Integers(info));
        scalar Getrs { a, pivots, b } "?getrs"
            (Op::None, a.rows(), b.cols(), a, a.ld(), Integers(pivots), b, b.ld(), NoInfo);
    }
}
