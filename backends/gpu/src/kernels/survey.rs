//! Looking matrices over, and scaling them, around LAPACK's routines.

use super::map::{FAMILY, Map};
use crate::Stream;
use mathmux_api::calls::{Balance, Modulus, VetCholesky, VetPivots};
use mathmux_api::factors::{BALANCED, balancing_limit};
use mathmux_api::{ElementType, Table, for_types};

pub(super) fn definitions(ty: ElementType, _: u32) -> String {
    format!("#define BALANCED {BALANCED}\n#define BALANCING_LIMIT {}\n", balancing_limit(ty))
}

pub(super) fn register(table: &mut Table<Stream>) {
    // SAFETY: each call is valid, and each kernel gets views of one shape within its operands.
    unsafe {
        for_types!(T in scalar => {
            FAMILY.add(table, |stream, module, &Balance::<T> { part, undoes, findings, y }| {
                let name = if undoes { c"map_unbalance" } else { c"map_balance" };
                Map::<T> { part, ..Map::new(name) }.launch(stream, module, &[*y, findings.element(0).broadcast(y.shape)])
            });
            FAMILY.add(table, |stream, module, &Modulus::<T> { x, y }| {
                Map::<T>::new(c"map_modulus").launch(stream, module, &[*y, *x])
            });
            FAMILY.add(table, |stream, module, &VetCholesky::<T> { diagonal, info }| {
                let views = [*info, *diagonal.element(0), *diagonal.element(1.min(diagonal.rows() - 1))];
                Map::<T> { shift: diagonal.rows() as f64, ..Map::new(c"map_vet_cholesky") }.launch(stream, module, &views)
            });
        });
        FAMILY.add(table, |stream, module, &VetPivots::<i32> { rows, pivots }| {
            Map { alpha: rows, beta: pivots.rows() as i32, ..Map::new(c"map_vet_pivots") }.launch(
                stream,
                module,
                &[*pivots],
            )
        });
    }
}
