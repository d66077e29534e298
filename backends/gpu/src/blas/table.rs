//! The routines that both libraries have.

use super::binder::Functions;
use super::handle::HandleFunctions;
use super::long_sums;
use crate::{Stream, Vendor};
use mathmux_api::{Batched, Op, Table};
use mathmux_loader::blas::{
    bind_batches, bind_block_products, bind_dgmm, bind_gemmt, bind_rotg, bind_standard,
};
use mathmux_loader::{Renamed, Stride, Symbols, Value, Width, bind};

/// Adds the library's routines to the table, with the 64-bit entries behind the usual ones.
pub(crate) fn load(
    vendor: &Vendor,
    table: &mut Table<Stream>,
    symbols: &dyn Symbols,
) -> Result<HandleFunctions, String> {
    let handles = HandleFunctions::load(&Renamed(symbols, vendor.blas.handle_symbol))?;
    routines(vendor, table, symbols, Width::Narrow);
    routines(vendor, table, &Renamed(symbols, |name: &str| format!("{name}_64")), Width::Wide);
    (vendor.blas.bind_own)(table, symbols);
    Ok(handles)
}

/// `iamax` is missing because the libraries pass over NaN, and `nrm2` because rocBLAS squares
/// without scaling.
fn routines(vendor: &Vendor, table: &mut Table<Stream>, symbols: &dyn Symbols, width: Width) {
    let single = Renamed(symbols, |name: &str| (vendor.blas.routine_symbol)(symbols, name));
    let functions = &mut Functions::new(table, &single).with_width(width);
    long_sums::bind_updates(functions);
    bind_standard(functions);
    bind_gemmt(functions);
    bind_dgmm(functions);
    bind! { functions;
        // With a `beta` of zero, `geam` does not read its second input.
        scalar Omatcopy { op, alpha, a, b } "?geam"
            (op, Op::None, b.rows(), b.cols(), Value(alpha), a, a.ld(), Value(T::default()), b, b.ld(), b, b.ld());
        scalar Omatadd { op_a, op_b, alpha, beta, a, b, c } "?geam"
            (op_a, op_b, c.rows(), c.cols(), Value(alpha), a, a.ld(), Value(beta), b, b.ld(), c, c.ld());
        // Both libraries' `trmm` takes a separate output, which may be its input.
        scalar Trmm { side, uplo, op, diag, alpha, a, b } "?trmm"
            (side, uplo, op, diag, b.rows(), b.cols(), Value(alpha), a, a.ld(), b, b.ld(), b, b.ld());
    }

    let on_device = &mut Functions::new(table, &single).with_width(width).with_device_scalars();
    bind! { on_device;
        scalar Asum { x, result } "{|#}?asum" (x.rows(), x, x.inc(), result);
        scalar Dot { x, y, result } "?dot{|u}" (x.rows(), x, x.inc(), y, y.inc(), result);
        scalar Dotc { x, y, result } "?dot{|c}" (x.rows(), x, x.inc(), y, y.inc(), result);
    }
    if width == Width::Narrow {
        bind_rotg(on_device);
    }

    let strided = Renamed(symbols, vendor.blas.batch_symbol);
    let batches = &mut Functions::new(table, &strided).with_width(width);
    long_sums::bind_batched_product(batches);
    bind_batches(batches);
    bind_block_products(batches);
    bind! { batches, Batched;
        scalar Omatcopy { op, alpha, a, b } "?geam"
            (op, Op::None, b.rows(), b.cols(), Value(alpha), a, a.ld(), Stride(*a),
             Value(T::default()), b, b.ld(), Stride(*b), b, b.ld(), Stride(*b), b.count());
        scalar Omatadd { op_a, op_b, alpha, beta, a, b, c } "?geam"
            (op_a, op_b, c.rows(), c.cols(), Value(alpha), a, a.ld(), Stride(*a),
             Value(beta), b, b.ld(), Stride(*b), c, c.ld(), Stride(*c), c.count());
    }
}
