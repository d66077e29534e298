//! The cases: one generic function for each routine.

mod balancing;
mod copies;
mod elementwise;
mod extremes;
mod fft;
mod lapack;
mod level1;
mod level2;
mod level3;
mod long_sums;
mod memory;
mod mixed;
mod queue;
mod reductions;
mod rng;
mod rotations;
mod sparse;
mod structured;

use crate::Case;
use crate::grid::Number;
use crate::many::Check;
use crate::reference::Expected;
use mathmux::{Side, Uplo, bf16, c32, c64, f16};
use mixed::{Bf16ToF32, F16, F16ToF32, I8ToF32, I8ToI32};

const UPLOS: [Uplo; 2] = [Uplo::Lower, Uplo::Upper];
const SIDES: [Side; 2] = [Side::Left, Side::Right];

/// Every pair of one from each list.
fn cross<A: Copy, B: Copy>(
    first: impl IntoIterator<Item = A>,
    second: impl IntoIterator<Item = B>,
) -> Vec<(A, B)> {
    let second: Vec<B> = second.into_iter().collect();
    first.into_iter().flat_map(|a| second.iter().map(move |&b| (a, b))).collect()
}

/// The check that the last operand is as expected.
fn expect_last<T: Number, const N: usize>(want: Expected) -> Check<N> {
    Box::new(move |grids| want.check::<T>(grids[N - 1]))
}

fn values<T: Number, const N: usize>(values: [f64; N]) -> [T; N] {
    values.map(|value| T::narrow(value.into()))
}

/// What every case module uses.
mod prelude {
    pub(super) use super::{SIDES, UPLOS, cross, expect_last, values};
    pub(super) use crate::grid::{Field, Grid, Number, ONE, POISON, ZERO};
    pub(super) use crate::many::{Check, Problems, forms};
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
use list;

/// Every case, with those of one function next to each other.
#[allow(clippy::vec_init_then_push)]
pub fn cases() -> Vec<Case> {
    let mut all = Vec::new();
    list! { all;
        memory memory [f32 f64 c32 c64 f16 bf16 i8 i16 i32 i64 u8 u16 u32 u64]: copy full;
        memory memory scalar: scale broadcasts;
        memory memory [f64]: bad_input shared_gaps large_copies views;
        queue queue [f64]: ownership events host_tasks many_threads;
        blas reductions scalar: asum dot dotc iamax iamin nrm2;
        blas reductions [f32]: dsdot sdsdot;
        blas level1 scalar: axpy axpy_batch axpy_group axpby copy copy_batch copy_group scal scal_real swap;
        blas level1 [f32]: past_32_bits;
        blas rotations scalar: rot rot_real rotg;
        blas rotations [f32 f64]: rotm rotmg;
        blas level2 scalar: gemv gemv_batch gemv_group gemv_heights ger gerc;
        blas structured scalar: gbmv hemv hbmv hpmv her her2 hpr hpr2 trmv tbmv tpmv trsv tbsv tpsv;
        blas level3 scalar: gemm gemm_batch gemm_group gemmt symm hemm trmm trsm trsm_batch trsm_group;
        blas level3 scalar: known_products syrk syrk_batch syrk_group herk syr2k her2k;
        blas lapack scalar: small_products small_syrk_batch;
        blas level3 [f64]: bad_shapes;
        blas level3 [f32]: tf32 long_batches;
        blas copies scalar: dgmm dgmm_batch dgmm_group omatadd omatadd_batch;
        blas copies scalar: omatcopy omatcopy_batch omatcopy_group imatcopy imatcopy_batch imatcopy_group;
        blas mixed [F16 F16ToF32 Bf16ToF32 I8ToI32 I8ToF32]: gemm_mixed gemm_mixed_batch;
        blas mixed [i8 u8]: gemm_bias;
        blas extremes scalar: extreme_nrm2;
        blas long_sums [f32 c32]: long_reductions long_products;
        blas long_sums scalar: skinny_products;
        lapack extremes scalar: nan_in_lu;
        lapack long_sums [f32 c32]: long_columns;
    }
    lapack::register(&mut all);
    list! { all;
        linalg balancing scalar: unbalanced_eig similar_eig;
        linalg extremes scalar: extreme_norms;
        linalg long_sums [f32 c32]: long_norms;
        elementwise elementwise scalar: add broadcasts in_place abs cast sum sum_of_squares;
        elementwise elementwise [f32 f64]: min smallest;
        elementwise elementwise [f32]: arguments operators;
        elementwise elementwise scalar: eval mean;
        elementwise elementwise [f32 f64]: real_functions sequences;
        elementwise elementwise [c32 c64]: complex_functions;
        elementwise elementwise [i8 u16 i32 i64 u64]: integer_functions;
        elementwise elementwise [f32 c64 f16 u8 i64]: take put;
        elementwise elementwise [f32 f64 c32 c64 i32 u64]: add_at cumsum;
        elementwise elementwise [i32 u32 i64 u64]: stray_indices;
        elementwise elementwise [f32 f64 i8 u16 i32 u64]: sort top_k searchsorted;
        rng rng [u32 u64]: bits vendor_bits;
        rng rng scalar: fill;
        rng rng [f32 f64]: floats more_floats sobol multivariate vendor_floats;
        rng rng [c32 c64]: complex_normal;
        rng rng [u32 i32 u64 i64]: counts;
        rng rng [i32 u64]: trials choices;
        rng rng [u8]: masks;
        fft fft [c32 c64]: fft;
        fft fft [f32 f64]: rfft long_transforms separate_columns dct frequencies shared_plans;
        fft fft scalar: plans convolve;
        fft fft [f32]: plan_limits;
        fft fft [c64 u8]: fftshift;
        sparse sparse scalar: construction spmv skewed_rows spsv add multiply solve singular_matrices cg preconditioners;
        sparse sparse [f32 c64]: changed_values failing_iterations lsmr lobpcg;
    }
    all
}
