//! The cases: one generic function for each routine.

mod lapack;
mod level1;
mod level2;
mod level3;
mod memory;
mod queue;
mod rng;

use crate::Case;
use mathmux::{Diag, Side, Uplo, bf16, c32, c64, f16};

const UPLOS: [Uplo; 2] = [Uplo::Lower, Uplo::Upper];
const SIDES: [Side; 2] = [Side::Left, Side::Right];

/// Every kind of triangle.
fn triangles() -> impl Iterator<Item = (Uplo, Diag)> {
    UPLOS.into_iter().flat_map(|uplo| [(uplo, Diag::NonUnit), (uplo, Diag::Unit)])
}

/// What every case module uses.
mod prelude {
    pub(super) use super::{SIDES, UPLOS, triangles};
    pub(super) use crate::grid::{Field, Grid, Number, ONE, POISON, ZERO};
    pub(super) use crate::reference::{Expected, check_solution, combination, product, times};
    pub(super) use crate::stored::{input, inputs, output, outputs};
    pub(super) use crate::trial::Trial;
    pub(super) use crate::{Effort, Outcome, Stop, kind, require};
    pub(super) use mathmux::{Diag, ErrorKind, Side, Uplo, blas, c64};
}

/// A line gives the domain, the module, the types, and the functions.
macro_rules! list {
    ($all:ident; $($domain:ident $module:ident $types:tt: $($name:ident)+;)*) => {
        $($(list!(@ $all $domain $module $name $types);)+)*
    };
    (@ $all:ident $domain:ident $module:ident $name:ident scalar) => {
        list!(@ $all $domain $module $name [f32 f64 c32 c64])
    };
    (@ $all:ident $domain:ident $module:ident $name:ident [$($T:ident)+]) => {$(
        $all.push(Case {
            domain: stringify!($domain),
            name: stringify!($name),
            types: stringify!($T),
            run: $module::$name::<$T>,
        });
    )+};
}

/// Every case, with those of one function next to each other.
#[allow(clippy::vec_init_then_push)]
pub fn cases() -> Vec<Case> {
    let mut all = Vec::new();
    list! { all;
        memory memory [f32 f64 c32 c64 f16 bf16 i8 i16 i32 i64 u8 u16 u32 u64]: copy full;
        memory memory scalar: scale broadcasts;
        memory memory [f64]: bad_input shared_gaps;
        queue queue [f64]: ownership events host_tasks many_threads;
        blas level1 scalar: dot dotc nrm2 axpy scal;
        blas level1 [f32]: past_32_bits;
        blas level2 scalar: gemv;
        blas level3 scalar: gemm trsm;
        lapack lapack scalar: potrf potrs getrf getrs;
        lapack lapack [f64]: small_stacks;
        linalg lapack scalar: solve;
        rng rng [u32 u64]: bits;
        rng rng scalar: fill;
    }
    all
}
