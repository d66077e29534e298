//! cuBLAS and rocBLAS, whose routines differ only in name and in the codes of their flags.

pub(crate) mod binder;
pub(crate) mod convention;
pub(crate) mod handle;
mod long_sums;
mod table;

pub(crate) use table::load;
