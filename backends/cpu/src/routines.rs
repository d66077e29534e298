//! The table of BLAS functions.

use crate::binder::Functions;
use crate::convention::{ByValue, Fortran};
use crate::wrapper::Guard;
use crate::{Interface, Session, Vendor, extensions};
use mathmux_api::{RawCall, Table, calls, for_types};
use mathmux_loader::blas::{bind_rotg, bind_standard};
use mathmux_loader::{Caller, Plain, Signature, Symbols, Value, bind};

/// Like [`bind!`], for functions that return the call's `result`.
macro_rules! bind_returning {
    ($binder:expr; $($types:tt $Call:ident { $($field:ident),* } $name:literal ($($argument:expr),*);)*) => {$(
        mathmux_api::for_types!(T in $types => {
            let caller = Caller::returning(|&calls::raw::$Call::<T> { $($field,)* result, .. }| (($($argument,)*), result));
            // SAFETY: the line declares the function, and tests hold it against the vendors' headers.
            unsafe { $binder.add_line($name, calls::raw::$Call::<T>::KEY, None, caller) }
        });
    )*};
}

/// A library without its defective functions, so that their calls take the next route.
pub(crate) struct WithoutDefects<'a>(pub &'a dyn Symbols, pub &'static [&'static str]);

impl Symbols for WithoutDefects<'_> {
    fn address(&self, name: &str, signature: Signature) -> Option<usize> {
        let is_defective = self.1.iter().any(|defect| name.contains(defect));
        if is_defective { None } else { self.0.address(name, signature) }
    }
}

/// The entries for each function that the libraries have, if they read nothing but their operands.
pub fn table(interface: Interface<'_>) -> Table<Session> {
    guarded_table(interface, &[])
}

/// [`table`] for libraries that need these guards.
pub(crate) fn guarded_table(interface: Interface<'_>, guards: &[Guard]) -> Table<Session> {
    let (Interface { lapack, naming, width, .. }, mut table) = (interface, Table::default());
    let blas = &WithoutDefects(interface.blas, interface.vendor.defects());
    standard(&mut Functions::new(&mut table, &naming.fortran_symbols(blas), width, guards));
    reductions(&mut Functions::new(&mut table, &naming.c_symbols(blas), width, guards));
    extensions::bind(&mut table, Interface { blas, ..interface }, guards);
    if let Some(lapack) = lapack {
        let symbols = naming.fortran_symbols(lapack);
        let may_be_mkl = matches!(interface.vendor, Vendor::Mkl | Vendor::Other);
        let guards = [guards, &crate::spectra::guards(may_be_mkl)].concat();
        let lapack = &mut Functions::new(&mut table, &symbols, width, &guards);
        if may_be_mkl {
            for_types!(T in complex => crate::lapack::bind_small_geqrf::<T>(lapack));
        }
        crate::lapack::bind(lapack);
    }
    table
}

fn standard(blas: &mut Functions<'_, Fortran>) {
    bind_standard(blas);
    bind_rotg(blas);
    bind! { blas;
        scalar Trmm { side, uplo, op, diag, alpha, a, b } "?trmm"
            (side, uplo, op, diag, b.rows(), b.cols(), Value(alpha), a, a.ld(), b, b.ld());
    }
}

/// Fortran compilers disagree on how to return `f32` and complex values, so these go by CBLAS.
///
/// `iamax` is missing because libraries disagree on NaN.
fn reductions(cblas: &mut Functions<'_, ByValue>) {
    bind_returning! { cblas;
        scalar Asum { x } "cblas_{|#}?asum" (x.rows(), x, x.inc());
        real Dot { x, y } "cblas_?dot" (x.rows(), x, x.inc(), y, y.inc());
        real Dotc { x, y } "cblas_?dot" (x.rows(), x, x.inc(), y, y.inc());
        scalar Nrm2 { x } "cblas_{|#}?nrm2" (x.rows(), x, x.inc());
        [f32] Dsdot { x, y } "cblas_dsdot" (x.rows(), x, x.inc(), y, y.inc());
        [f32] Sdsdot { offset, x, y } "cblas_sdsdot" (x.rows(), Plain(offset), x, x.inc(), y, y.inc());
    }
    bind! { cblas;
        complex Dot { x, y, result } "cblas_?dotu_sub" (x.rows(), x, x.inc(), y, y.inc(), result);
        complex Dotc { x, y, result } "cblas_?dotc_sub" (x.rows(), x, x.inc(), y, y.inc(), result);
    }
}
