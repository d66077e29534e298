//! The `elementwise` module's routines, which run at the speed of memory.

mod arithmetic;
mod convert;
mod reduction;
mod strips;

use crate::Launcher;
use mathmux_api::Table;

pub(super) use {arithmetic::ARITHMETIC, convert::CONVERT, reduction::REDUCTION};

pub(super) fn register(table: &mut Table<impl Launcher>) {
    arithmetic::register(table);
    convert::register(table);
    reduction::register(table);
}
