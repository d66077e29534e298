//! mathmux's own GPU kernels: C++ that each vendor's compiler takes at run time. Not a public
//! interface.
//!
//! A backend implements [`Launcher`] for its queue, and [`register`]s the kernels in its table. Only
//! that registration is generic: all else works on a `dyn Launcher`, and knows no vendor. The public
//! modules have the kernels that a backend runs around its vendor's routines.
//!
//! A family is one source, compiled into a module for each element type and variant that is used.
//! Before a module serves, it proves itself on a small known input on the actual device.

mod banded;
pub mod cache;
mod columns;
mod convolution;
mod elementwise;
pub mod factorizations;
mod family;
pub mod guards;
mod launcher;
pub mod map;
mod memory;
mod modules;
pub mod panel;
pub mod pool;
mod proof;
mod random;
mod reduce;
pub mod small;
pub mod sparse;
pub mod steps;
pub mod survey;

use family::{Family, only_variant};
use mathmux_api::Table;
use modules::Module;
use std::collections::BTreeMap;

pub use launcher::{KernelHandle, Launch, Launcher, ModuleHandle, Source};
pub use memory::{Resident, Scratch, copy_matrix};
pub use modules::Modules;
pub use random::published_source;

const FAMILIES: &[&Family] = &[
    &map::FAMILY,
    &reduce::FAMILY,
    &random::FAMILY,
    &small::FAMILY,
    &small::CHOLESKY,
    &small::LU,
    &small::INVERSE,
    &small::QR,
    &small::EIGEN,
    &small::SVD,
    &small::SCALING,
    &panel::FAMILY,
    &banded::FAMILY,
    &convolution::FAMILY,
    &sparse::FAMILY,
    &elementwise::EXPRESSION,
    &elementwise::INDEXING,
    &elementwise::SORTING,
    &elementwise::CONVERT,
    &elementwise::REDUCTION,
];

/// Adds the routines that vendors lack or get wrong, behind the entries that the table has.
pub fn register<L: Launcher>(table: &mut Table<L>) {
    map::register(table);
    elementwise::register(table);
    reduce::register(table);
    survey::register(table);
    small::register_scaling(table);
    banded::register(table);
    convolution::register(table);
    sparse::register(table);
    random::register(table);
    factorizations::register(table);
}

/// The names and texts of modules that between them use all the source, for the test that compiles them.
pub fn sources() -> BTreeMap<String, String> {
    let modules = FAMILIES.iter().flat_map(|family| {
        let name = |ty, variant| format!("{}_{ty}_{variant}", family.name);
        (family.samples)()
            .into_iter()
            .map(move |(ty, variant)| (name(ty, variant), family.text(ty, variant, true)))
    });
    modules.collect()
}
