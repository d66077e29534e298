//! The `elementwise` module's routines, most of which run at the speed of memory.

mod convert;
mod expression;
mod indexing;
mod reduction;
mod sorting;
mod strips;

use crate::Launcher;
use mathmux_api::Table;

pub(super) use expression::{EXPRESSION, Structure};
pub(super) use {convert::CONVERT, indexing::INDEXING, reduction::REDUCTION, sorting::SORTING};

pub(super) fn register(table: &mut Table<impl Launcher>) {
    expression::register(table);
    convert::register(table);
    reduction::register(table);
    indexing::register(table);
    sorting::register(table);
}
