//! How the GPU libraries take their arguments.

use crate::status::Status;
use mathmux_api::Element;
use mathmux_loader::{Convention, Flags, Value};
use std::ffi::c_int;

/// A handle first, and sizes and flags by value.
pub(crate) struct WithHandle;

impl Convention for WithHandle {
    type Status = Status;
    type Dialect = Flags;
    type Flag = c_int;
    type Passed<V: Copy> = V;
    const TAKES_HANDLE: bool = true;

    #[inline]
    fn flags(flags: &Flags) -> &Flags {
        flags
    }

    #[inline]
    fn flag(code: i32) -> c_int {
        code
    }

    #[inline]
    fn pass<V: Copy>(value: &V) -> V {
        *value
    }
}

/// A factor of a mixed-precision product, in the type that the product is computed in.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) union Factor {
    float: f32,
    integer: i32,
}

impl Factor {
    pub fn new<U: Element>(value: f64) -> Value<Factor> {
        Value(if U::TYPE == i32::TYPE {
            Factor { integer: value as i32 }
        } else {
            Factor { float: value as f32 }
        })
    }
}
