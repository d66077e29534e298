//! The `elementwise` module's routines, which run at the speed of memory.

mod arithmetic;
mod convert;
mod fold;
mod strips;

use crate::Launcher;
use mathmux_api::Table;

pub(super) use {arithmetic::ARITHMETIC, convert::CONVERT, fold::FOLD};

pub(super) fn register(table: &mut Table<impl Launcher>) {
    arithmetic::register(table);
    convert::register(table);
    fold::register(table);
}
