//! The routines, as backends receive them.
//!
//! Shapes agree and no operand is empty. `alpha` is not zero, and an output with a `beta` of zero
//! is not to be read. Pivots and `info` are LAPACK's, counted from one.

use crate::call::calls;
use crate::elementwise::{Fold, Operation};
use crate::factors::Vectors;
use crate::random::vendor::VendorDistribution;
use crate::random::{DistributionSpec, GeneratorState, SobolPosition};
use crate::{Call, Diag, Domain, Element, ElementType, Form, Key, Op, Operand, Operands};
use crate::{Part, Real, Scalar, Side, Types, Uplo, View};

macro_rules! types {
    ($($ty:ident $(-> $output:ident)?),*) => {
        &[$(Types::new(ElementType::$ty, [$(ElementType::$output,)? ElementType::$ty][0])),*]
    };
}

const SINGLE: &[Types] = types![F32];
const INDICES: &[Types] = types![I32];
const REALS: &[Types] = types![F32, F64];
const MIXED: &[Types] = types![F16, F16 -> F32, Bf16 -> F32, I8 -> I32, I8 -> F32];
const BYTES: &[Types] = types![I8 -> I32, U8 -> I32];
const CONVERSIONS: &[Types] = &{
    const COUNT: usize = ElementType::ALL.len();
    let (mut pairs, mut at) = ([ELEMENTS[0]; COUNT * COUNT], 0);
    while at < pairs.len() {
        pairs[at] = Types::new(ElementType::ALL[at / COUNT], ElementType::ALL[at % COUNT]);
        at += 1;
    }
    pairs
};
const SCALARS: &[Types] = types![F32, F64, C32, C64];
const RANDOM: &[Types] = types![F32, F64, C32, C64, I32, I64, U8, U32, U64];
const VENDOR_RANDOM: &[Types] = types![F32, F64, U32];
const COUNTS: &[Types] = types![U64];
const ELEMENTS: &[Types] =
    types![F32, F64, C32, C64, F16, Bf16, I8, I16, I32, I64, U8, U16, U32, U64];

calls! {
    /// `y = x`, within one memory.
    Assign<T: Element> Memory ["copy"] ELEMENTS {} { x: Any<T>, y: Any<T> }
    /// `y = value`
    Full<T: Element> Memory ["full"] ELEMENTS { value: T } { y: Any<T> }
    /// `y = alpha·y` by plain multiplication, where `alpha` may be zero or NaN.
    Scale<T: Scalar> Memory [] SCALARS { alpha: T } { y: Any<T> }
    /// `z = alpha·x + beta·y` on a part of `z`. An input is not read if its factor is zero, and
    /// may be `z` itself.
    Combine<T: Scalar> Memory [] SCALARS
        { part: Part, alpha: T, beta: T } { x: Any<T>, y: Any<T>, z: Any<T> }
    /// For each matrix, `findings` are the largest real or imaginary part, in magnitude. If an
    /// element is not finite, they are NaN and the place of the first, going down the columns.
    Largest<T: Scalar> Memory [] SCALARS { part: Part } { x: Any<T>, findings: Dense<f64> }
    /// Multiplies each matrix by the [factor](crate::factors::balancing_factor) for its
    /// [`Largest`], or divides it. One that is not finite becomes zeros, and on the way back NaN.
    Balance<T: Scalar> Memory [] SCALARS
        { part: Part, band: i32, undoes: bool } { findings: Dense<f64>, y: Any<T> }
    /// For a square `a`, `sums` are `Σ |aᵢⱼ|` of each row, and in a second column of each column. A
    /// complex element whose square leaves the range may count as zero or infinity.
    AbsSums<T: Scalar> Memory [] SCALARS {} { a: Matrix<T>, sums: Dense<T::Real> }
    /// `y = shifts +` the exponent of two of the larger part of `x`, or −∞ where `x` is zero or not
    /// finite.
    Logb<T: Scalar> Memory [] SCALARS {} { x: Any<T>, shifts: Any<i32>, y: Any<f32> }
    /// `y = y·2^(rows + cols)` on a part of `y`, rounded once. All three have one shape.
    Ldexp<T: Scalar> Memory [] SCALARS { part: Part } { rows: Any<i32>, cols: Any<i32>, y: Any<T> }
    /// Makes each `info` name the first pivot that is not finite, if there is one before it.
    VetCholesky<T: Scalar> Memory [] SCALARS {} { diagonal: Any<T>, info: Dense<i32> }
    /// Makes each pivot that names no row from its own up to `rows` name its own.
    VetPivots<T: Element> Memory [] INDICES { rows: T } { pivots: Dense<T> }
    /// `y = min(scale·y + shift, limit)`
    Rescale<T: Real> Memory [] REALS { scale: T, shift: T, limit: T } { y: Any<T> }

    /// `result = Σ |re xᵢ| + |im xᵢ|`
    Asum<T: Scalar> Blas ["asum", "asum_into"] SCALARS {} { x: Forward<T>, result: Dense<T::Real> }
    /// `y += alpha·x`
    Axpy<T: Scalar> Blas ["axpy"] SCALARS + AxpyBatch "axpy_batch" + AxpyGroup "axpy_group"
        { alpha: T } { x: Vector<T>, y: Vector<T> }
    /// `y = x`
    CopyVector<T: Scalar> Blas ["copy"] SCALARS + CopyBatch "copy_batch" + CopyGroup "copy_group"
        {} { x: Vector<T>, y: Vector<T> }
    /// `result = xᵀ y`
    Dot<T: Scalar> Blas ["dot", "dot_into"] SCALARS {} { x: Vector<T>, y: Vector<T>, result: Dense<T> }
    /// `result = xᴴ y`
    Dotc<T: Scalar> Blas ["dotc", "dotc_into"] SCALARS
        {} { x: Vector<T>, y: Vector<T>, result: Dense<T> }
    /// `result = xᵀ y`, summed in `f64`.
    Dsdot<T: Real> Blas ["dsdot", "dsdot_into"] SINGLE
        {} { x: Vector<T>, y: Vector<T>, result: Dense<f64> }
    /// `result = offset + xᵀ y`, summed in `f64`.
    Sdsdot<T: Real> Blas ["sdsdot", "sdsdot_into"] SINGLE
        { offset: T } { x: Vector<T>, y: Vector<T>, result: Dense<T> }
    /// `result` = the index, from zero, of the first NaN, or else of the first largest `|re| + |im|`.
    Iamax<T: Scalar> Blas ["iamax", "iamax_into"] SCALARS {} { x: Vector<T>, result: Dense<i64> }
    /// As [`Iamax`], for the smallest.
    Iamin<T: Scalar> Blas ["iamin", "iamin_into"] SCALARS {} { x: Vector<T>, result: Dense<i64> }
    /// `result = ‖x‖₂`
    Nrm2<T: Scalar> Blas ["nrm2", "nrm2_into"] SCALARS {} { x: Forward<T>, result: Dense<T::Real> }
    /// `(x, y) = (c·x + s·y, c·y − conj(s)·x)`
    Rot<T: Scalar> Blas ["rot"] SCALARS { c: T::Real, s: T } { x: Vector<T>, y: Vector<T> }
    /// [`Rot`] with a real `s`.
    RotReal<T: Scalar> Blas ["rot_real"] SCALARS { c: T::Real, s: T::Real } { x: Vector<T>, y: Vector<T> }
    /// `values` are BLAS's `a`, `b`, `c` and `s`. Neither `a` nor `b` is zero, and their squares
    /// are safe to take.
    Rotg<T: Scalar> Blas ["rotg"] SCALARS {} { values: Dense<T> }
    /// `(x, y) = H·(x, y)` for the `H` that BLAS's `param` stands for.
    Rotm<T: Real> Blas ["rotm"] REALS { param: [T; 5] } { x: Vector<T>, y: Vector<T> }
    /// `values` are BLAS's `d1`, `d2`, `x1`, `y1` and `param`, all finite.
    Rotmg<T: Real> Blas ["rotmg"] REALS {} { values: Host<T> }
    /// `x = alpha·x`, where `alpha` is not NaN.
    Scal<T: Scalar> Blas ["scal"] SCALARS { alpha: T } { x: Forward<T> }
    /// [`Scal`] with a real `alpha`.
    ScalReal<T: Scalar> Blas ["scal_real"] SCALARS { alpha: T::Real } { x: Forward<T> }
    /// `(x, y) = (y, x)`
    Swap<T: Scalar> Blas ["swap"] SCALARS {} { x: Vector<T>, y: Vector<T> }

    /// `y = alpha·op(a)·x + beta·y`
    Gemv<T: Scalar> Blas ["gemv"] SCALARS + GemvBatch "gemv_batch" + GemvGroup "gemv_group"
        { op: Op, alpha: T, beta: T } { a: Matrix<T>, x: Vector<T>, y: Vector<T> }
    /// [`Gemv`] for a matrix of `rows` with `lower` and `upper` diagonals, which `a` stores.
    Gbmv<T: Scalar> Blas ["gbmv"] SCALARS
        { op: Op, rows: usize, lower: usize, upper: usize, alpha: T, beta: T }
        { a: Matrix<T>, x: Vector<T>, y: Vector<T> }
    /// `y = alpha·a·x + beta·y` for a Hermitian `a`.
    Hemv<T: Scalar> Blas ["hemv"] SCALARS
        { uplo: Uplo, alpha: T, beta: T } { a: Matrix<T>, x: Vector<T>, y: Vector<T> }
    /// [`Hemv`] in band storage, with a diagonal for each row of `a`.
    Hbmv<T: Scalar> Blas ["hbmv"] SCALARS
        { uplo: Uplo, alpha: T, beta: T } { a: Matrix<T>, x: Vector<T>, y: Vector<T> }
    /// [`Hemv`] in packed storage.
    Hpmv<T: Scalar> Blas ["hpmv"] SCALARS
        { uplo: Uplo, alpha: T, beta: T } { a: Dense<T>, x: Vector<T>, y: Vector<T> }
    /// `a += alpha·x·yᵀ`
    Ger<T: Scalar> Blas ["ger"] SCALARS { alpha: T } { x: Vector<T>, y: Vector<T>, a: Matrix<T> }
    /// `a += alpha·x·yᴴ`
    Gerc<T: Scalar> Blas ["gerc"] SCALARS { alpha: T } { x: Vector<T>, y: Vector<T>, a: Matrix<T> }
    /// `a += alpha·x·xᴴ`
    Her<T: Scalar> Blas ["her"] SCALARS { uplo: Uplo, alpha: T::Real } { x: Vector<T>, a: Matrix<T> }
    /// [`Her`] in packed storage.
    Hpr<T: Scalar> Blas ["hpr"] SCALARS { uplo: Uplo, alpha: T::Real } { x: Vector<T>, a: Dense<T> }
    /// `a += alpha·x·yᴴ + conj(alpha)·y·xᴴ`
    Her2<T: Scalar> Blas ["her2"] SCALARS
        { uplo: Uplo, alpha: T } { x: Vector<T>, y: Vector<T>, a: Matrix<T> }
    /// [`Her2`] in packed storage.
    Hpr2<T: Scalar> Blas ["hpr2"] SCALARS
        { uplo: Uplo, alpha: T } { x: Vector<T>, y: Vector<T>, a: Dense<T> }
    /// `x = op(a)·x`
    Trmv<T: Scalar> Blas ["trmv"] SCALARS { uplo: Uplo, op: Op, diag: Diag } { a: Matrix<T>, x: Vector<T> }
    /// [`Trmv`] in band storage.
    Tbmv<T: Scalar> Blas ["tbmv"] SCALARS { uplo: Uplo, op: Op, diag: Diag } { a: Matrix<T>, x: Vector<T> }
    /// [`Trmv`] in packed storage.
    Tpmv<T: Scalar> Blas ["tpmv"] SCALARS { uplo: Uplo, op: Op, diag: Diag } { a: Dense<T>, x: Vector<T> }
    /// `x = op(a)⁻¹·x`
    Trsv<T: Scalar> Blas ["trsv"] SCALARS { uplo: Uplo, op: Op, diag: Diag } { a: Matrix<T>, x: Vector<T> }
    /// [`Trsv`] in band storage.
    Tbsv<T: Scalar> Blas ["tbsv"] SCALARS { uplo: Uplo, op: Op, diag: Diag } { a: Matrix<T>, x: Vector<T> }
    /// [`Trsv`] in packed storage.
    Tpsv<T: Scalar> Blas ["tpsv"] SCALARS { uplo: Uplo, op: Op, diag: Diag } { a: Dense<T>, x: Vector<T> }

    /// `c = alpha·op_a(a)·op_b(b) + beta·c`
    Gemm<T: Scalar> Blas ["gemm"] SCALARS + GemmBatch "gemm_batch" + GemmGroup "gemm_group"
        { op_a: Op, op_b: Op, alpha: T, beta: T } { a: Matrix<T>, b: Matrix<T>, c: Matrix<T> }
    /// `c = alpha·a·b + beta·c` or `alpha·b·a + beta·c` for a symmetric `a`.
    Symm<T: Scalar> Blas ["symm"] SCALARS
        { side: Side, uplo: Uplo, alpha: T, beta: T } { a: Matrix<T>, b: Matrix<T>, c: Matrix<T> }
    /// [`Symm`] for a Hermitian `a`.
    Hemm<T: Scalar> Blas ["hemm"] SCALARS
        { side: Side, uplo: Uplo, alpha: T, beta: T } { a: Matrix<T>, b: Matrix<T>, c: Matrix<T> }
    /// `c = alpha·op(a)·op(a)ᵀ + beta·c`, where `op` does not conjugate.
    Syrk<T: Scalar> Blas ["syrk"] SCALARS + SyrkBatch "syrk_batch" + SyrkGroup "syrk_group"
        { uplo: Uplo, op: Op, alpha: T, beta: T } { a: Matrix<T>, c: Matrix<T> }
    /// `c = alpha·op(a)·op(a)ᴴ + beta·c`, where `op` does not merely transpose a complex `a`.
    Herk<T: Scalar> Blas ["herk"] SCALARS
        { uplo: Uplo, op: Op, alpha: T::Real, beta: T::Real } { a: Matrix<T>, c: Matrix<T> }
    /// `c = alpha·op(a)·op(b)ᵀ + alpha·op(b)·op(a)ᵀ + beta·c`, with `op` as for [`Syrk`].
    Syr2k<T: Scalar> Blas ["syr2k"] SCALARS
        { uplo: Uplo, op: Op, alpha: T, beta: T } { a: Matrix<T>, b: Matrix<T>, c: Matrix<T> }
    /// `c = alpha·op(a)·op(b)ᴴ + conj(alpha)·op(b)·op(a)ᴴ + beta·c`, with `op` as for [`Herk`].
    Her2k<T: Scalar> Blas ["her2k"] SCALARS
        { uplo: Uplo, op: Op, alpha: T, beta: T::Real } { a: Matrix<T>, b: Matrix<T>, c: Matrix<T> }
    /// `b = alpha·op(a)·b` or `alpha·b·op(a)`
    Trmm<T: Scalar> Blas ["trmm"] SCALARS
        { side: Side, uplo: Uplo, op: Op, diag: Diag, alpha: T } { a: Matrix<T>, b: Matrix<T> }
    /// `b = alpha·op(a)⁻¹·b` or `alpha·b·op(a)⁻¹`
    Trsm<T: Scalar> Blas ["trsm"] SCALARS + TrsmBatch "trsm_batch" + TrsmGroup "trsm_group"
        { side: Side, uplo: Uplo, op: Op, diag: Diag, alpha: T } { a: Matrix<T>, b: Matrix<T> }

    /// `y = alpha·x + beta·y`, where `beta` is not zero.
    Axpby<T: Scalar> Blas ["axpby"] SCALARS { alpha: T, beta: T } { x: Vector<T>, y: Vector<T> }
    /// [`Gemm`] on one triangle of `c`.
    Gemmt<T: Scalar> Blas ["gemmt"] SCALARS
        { uplo: Uplo, op_a: Op, op_b: Op, alpha: T, beta: T } { a: Matrix<T>, b: Matrix<T>, c: Matrix<T> }
    /// `c = diag(x)·a` or `a·diag(x)`
    Dgmm<T: Scalar> Blas ["dgmm"] SCALARS + DgmmBatch "dgmm_batch" + DgmmGroup "dgmm_group"
        { side: Side } { a: Matrix<T>, x: Forward<T>, c: Matrix<T> }
    /// `b = alpha·op(a)`
    Omatcopy<T: Scalar> Blas ["omatcopy"] SCALARS
        + OmatcopyBatch "omatcopy_batch" + OmatcopyGroup "omatcopy_group"
        { op: Op, alpha: T } { a: Matrix<T>, b: Matrix<T> }
    /// `a = alpha·op(a)` for an `op` that transposes. A square `a` keeps its leading dimension.
    /// Any other has no gaps within a matrix, and neither has the result.
    Imatcopy<T: Scalar> Blas ["imatcopy"] SCALARS
        + ImatcopyBatch "imatcopy_batch" + ImatcopyGroup "imatcopy_group"
        { op: Op, alpha: T } { a: Matrix<T> }
    /// `c = alpha·op_a(a) + beta·op_b(b)`, where `beta` is not zero.
    Omatadd<T: Scalar> Blas ["omatadd"] SCALARS + OmataddBatch "omatadd_batch"
        { op_a: Op, op_b: Op, alpha: T, beta: T } { a: Matrix<T>, b: Matrix<T>, c: Matrix<T> }
    /// [`Gemm`] with narrow inputs. The factors are exact in `i32` if `c` is, and otherwise in `f32`.
    GemmMixed<T: Element, U: Element> Blas ["gemm_mixed"] MIXED + GemmMixedBatch "gemm_mixed_batch"
        { op_a: Op, op_b: Op, alpha: f64, beta: f64 } { a: Matrix<T>, b: Matrix<T>, c: Matrix<U> }
    /// `c = alpha·(a − a_zero)·(b − b_zero) + beta·c + offset`. The bytes of `b` are `b_type`s.
    /// Here `a` and `b` may be empty, and `alpha` zero.
    GemmBias<T: Element, U: Element> Blas ["gemm_bias"] BYTES
        { b_type: ElementType, alpha: f64, beta: f64, a_zero: f64, b_zero: f64 }
        { a: Any<T>, b: Any<u8>, offset: Any<U>, c: Any<U> }

    /// `a = l·lᴴ` or `uᴴ·u`. A NaN pivot may go unreported, if it stays on the diagonal.
    Potrf<T: Scalar> Lapack ["potrf"] SCALARS + PotrfBatch "potrf_batch"
        { uplo: Uplo } { a: Matrix<T>, info: Dense<i32> }
    /// `b = a⁻¹·b` from a Cholesky factor.
    Potrs<T: Scalar> Lapack ["potrs"] SCALARS + PotrsBatch "potrs_batch"
        { uplo: Uplo } { a: Matrix<T>, b: Matrix<T> }
    /// `a = a⁻¹` from a Cholesky factor that is not singular.
    Potri<T: Scalar> Lapack ["potri"] SCALARS { uplo: Uplo } { a: Matrix<T> }
    /// `a = p·l·u`, completed also when a pivot is zero. The matrices of a batch are square.
    Getrf<T: Scalar> Lapack ["getrf"] SCALARS + GetrfBatch "getrf_batch"
        {} { a: Matrix<T>, pivots: Dense<i32>, info: Dense<i32> }
    /// `b = op(a)⁻¹·b` from LU factors whose pivots are in range. A batch does not repeat one
    /// `a`, and has no `op`.
    Getrs<T: Scalar> Lapack ["getrs", "getrs_transformed"] SCALARS + GetrsBatch "getrs_batch"
        { op: Op } { a: Matrix<T>, pivots: Dense<i32>, b: Matrix<T> }
    /// `a = a⁻¹` from LU factors whose pivots are in range.
    Getri<T: Scalar> Lapack ["getri"] SCALARS + GetriBatch "getri_batch"
        {} { a: Matrix<T>, pivots: Dense<i32> }
    /// `a = l·d·lᵀ` or `u·d·uᵀ` for a finite `a`, completed also when a pivot is zero.
    Sytrf<T: Scalar> Lapack ["sytrf"] SCALARS
        { uplo: Uplo } { a: Matrix<T>, pivots: Dense<i32>, info: Dense<i32> }
    /// [`Sytrf`] for a Hermitian `a`.
    Hetrf<T: Scalar> Lapack ["hetrf"] SCALARS
        { uplo: Uplo } { a: Matrix<T>, pivots: Dense<i32>, info: Dense<i32> }
    /// `b = a⁻¹·b` from [`Sytrf`]'s factors, whose pivots are valid.
    Sytrs<T: Scalar> Lapack ["sytrs"] SCALARS { uplo: Uplo } { a: Matrix<T>, pivots: Host<i32>, b: Matrix<T> }
    /// [`Sytrs`] from [`Hetrf`]'s.
    Hetrs<T: Scalar> Lapack ["hetrs"] SCALARS { uplo: Uplo } { a: Matrix<T>, pivots: Host<i32>, b: Matrix<T> }
    /// `b = op(a)⁻¹·b` for a triangular `a` that is not singular.
    Trtrs<T: Scalar> Lapack ["trtrs"] SCALARS { uplo: Uplo, op: Op, diag: Diag } { a: Matrix<T>, b: Matrix<T> }
    /// `a = a⁻¹` for a triangular `a` that is not singular.
    Trtri<T: Scalar> Lapack ["trtri"] SCALARS { uplo: Uplo, diag: Diag } { a: Matrix<T> }

    /// `a = q·r`
    Geqrf<T: Scalar> Lapack ["geqrf"] SCALARS + GeqrfBatch "geqrf_batch" {} { a: Matrix<T>, tau: Dense<T> }
    /// `a` = the leading columns of [`Geqrf`]'s `q`.
    Ungqr<T: Scalar> Lapack ["ungqr"] SCALARS + UngqrBatch "ungqr_batch" {} { a: Matrix<T>, tau: Dense<T> }
    /// `c = op(q)·c` or `c·op(q)`, where `op` is none or the adjoint. `a` has a column for each `tau`.
    Unmqr<T: Scalar> Lapack ["unmqr"] SCALARS
        { side: Side, op: Op } { a: Matrix<T>, tau: Dense<T>, c: Matrix<T> }
    /// `a = r·q`
    Gerqf<T: Scalar> Lapack ["gerqf"] SCALARS {} { a: Matrix<T>, tau: Dense<T> }
    /// [`Unmqr`] for [`Gerqf`]'s `q`. `a` has a row for each `tau`.
    Unmrq<T: Scalar> Lapack ["unmrq"] SCALARS
        { side: Side, op: Op } { a: Matrix<T>, tau: Dense<T>, c: Matrix<T> }
    /// `a = q·t·qᴴ`. For a single row, `e` and `tau` are spare elements.
    Hetrd<T: Scalar> Lapack ["hetrd"] SCALARS
        { uplo: Uplo } { a: Matrix<T>, d: Dense<T::Real>, e: Dense<T::Real>, tau: Dense<T> }
    /// `a` = [`Hetrd`]'s `q`.
    Ungtr<T: Scalar> Lapack ["ungtr"] SCALARS { uplo: Uplo } { a: Dense<T>, tau: Dense<T> }
    /// [`Unmqr`] for [`Hetrd`]'s `q`.
    Unmtr<T: Scalar> Lapack ["unmtr"] SCALARS
        { side: Side, uplo: Uplo, op: Op } { a: Matrix<T>, tau: Dense<T>, c: Matrix<T> }
    /// `a = q·b·pᴴ` for an `a` that is not wide. For a single column, `e` is a spare element.
    Gebrd<T: Scalar> Lapack ["gebrd"] SCALARS
        {} { a: Matrix<T>, d: Dense<T::Real>, e: Dense<T::Real>, tau_q: Dense<T>, tau_p: Dense<T> }
    /// `a` = the leading part of `q` (left) or `pᴴ` (right), of a matrix whose other side was `depth`.
    Ungbr<T: Scalar> Lapack ["ungbr"] SCALARS { side: Side, depth: usize } { a: Dense<T>, tau: Dense<T> }

    // These and `Ungtr` and `Ungbr` above are dense because cuSOLVER writes between padded columns.
    /// `w` = the eigenvalues of a balanced `a`, which is overwritten, with `vectors` by those.
    ///
    /// One of mathmux's kernels for a batch takes any values, and writes `a` only with `vectors`. If
    /// `(i, j)` is the first element, going down the columns, that is not finite, `info` is
    /// `−1 − (i + j·rows)`.
    Heevd<T: Scalar> Lapack ["heevd"] SCALARS + HeevdBatch "heevd_batch"
        { uplo: Uplo, vectors: bool } { a: Dense<T>, w: Dense<T::Real>, info: Dense<i32> }
    /// [`Heevd`] for the pairs from `first` on that `z` has columns for. `w` has room for all.
    Heevdx<T: Scalar> Lapack [] SCALARS
        { uplo: Uplo, first: usize } { a: Dense<T>, w: Dense<T::Real>, z: Dense<T>, info: Dense<i32> }
    /// `a = u·s·vh` for a balanced `a` that is not wide, and is overwritten. Vectors that are not
    /// wanted are spare elements. One of mathmux's kernels for a batch takes any values, as for [`Heevd`].
    Gesvd<T: Scalar> Lapack ["gesvd", "gesvd_values"] SCALARS + GesvdBatch "gesvd_batch"
        { vectors: Vectors } { a: Dense<T>, s: Dense<T::Real>, u: Dense<T>, vh: Dense<T>, info: Dense<i32> }
    /// `a·v = v·w` as in LAPACK, for a balanced `a` that is overwritten. For a real type, `w` has a
    /// second column for the imaginary parts. Without `vectors`, `v` is a spare element. The vectors
    /// may have any length.
    Geev<T: Scalar> Lapack ["geev", "geev_values"] SCALARS
        { vectors: bool } { a: Dense<T>, w: Dense<T>, v: Dense<T>, info: Dense<i32> }

    /// `z = operation(x, y, w)`. An input may be `z` itself, and an empty one stands for its constant.
    Arithmetic<T: Scalar> Elementwise
        ["add", "sub", "mul", "div", "div_or_zero", "mul_add", "select", "conj", "sqrt", "exp", "log"] SCALARS
        { operation: Operation, constants: [T; 3] } { x: Any<T>, y: Any<T>, w: Any<T>, z: Any<T> }
    /// [`Arithmetic`] for the operations that need an order.
    Extremum<T: Real> Elementwise ["min", "max"] REALS
        { operation: Operation, constants: [T; 3] } { x: Any<T>, y: Any<T>, z: Any<T> }
    /// `y = |x|`, which is NaN if either part is. A real `x` may be `y` itself.
    Modulus<T: Scalar> Elementwise ["abs"] SCALARS {} { x: Any<T>, y: Any<T::Real> }
    /// `y = x + shift`, as `cast` defines it. If it `rounds`, the sum becomes the nearest integer first.
    Convert<T: Element, U: Element> Elementwise ["cast"] CONVERSIONS
        { shift: f64, rounds: bool } { x: Any<T>, y: Any<U> }
    /// `result = Σ x`, along each axis on which `result` has extent 1.
    Sum<T: Scalar> Elementwise ["sum", "sum_into"] SCALARS {} { x: Any<T>, result: Any<T> }
    /// [`Sum`] of `|x|²`.
    SumOfSquares<T: Scalar> Elementwise ["sum_of_squares", "sum_of_squares_into"] SCALARS
        {} { x: Any<T>, result: Any<T::Real> }
    /// As [`Sum`], for the smallest or the largest.
    Extreme<T: Real> Elementwise ["smallest", "smallest_into", "largest", "largest_into"] REALS
        { fold: Fold } { x: Any<T>, result: Any<T> }

    /// `out` = the next values of `spec`, part by part, from the words of `generator`.
    Random<T: Element> Rng ["fill"] RANDOM { generator: GeneratorState, spec: DistributionSpec } { out: Dense<T> }
    /// [`Random`] from the coordinates of Sobol's sequence, for a distribution that keeps their order.
    Quasirandom<T: Element> Rng [] RANDOM
        { position: SobolPosition, spec: DistributionSpec } { table: Dense<u64>, out: Dense<T> }
    /// The vector `out` = the next values of a vendor's generator: `u32` for bits and Poisson's counts,
    /// and otherwise floats.
    VendorDraw<T: Element> Rng [] VENDOR_RANDOM { distribution: VendorDistribution } { out: Dense<T> }
    /// Moves a vendor's generator on, as a draw of so many `words` of bits would. That is one element.
    VendorSkip<T: Element> Rng [] COUNTS {} { words: Host<T> }
    ;

    Gesv Lapack ["gesv"] = Getrf, Getrs;
    Posv Lapack ["posv"] = Potrf, Potrs;
    Gels Lapack ["gels"] = Largest, Geqrf, Unmqr, Trsm;
    Hegvd Lapack ["hegvd"] = Largest, Balance, Combine, Potrf, Trsm, Trmm, Heevd;
    Gecon Lapack ["gecon"] = Largest, Trsv;
    Pocon Lapack ["pocon"] = Largest, Trsv;
    Trcon Lapack ["trcon"] = Largest, AbsSums, Trsv;
    PotrfGroup Lapack ["potrf_group"] = Potrf;
    PotrsGroup Lapack ["potrs_group"] = Potrs;
    GetrfGroup Lapack ["getrf_group"] = Getrf;
    GetrsGroup Lapack ["getrs_group"] = Getrs;
    GetriGroup Lapack ["getri_group"] = Getri;
    GeqrfGroup Lapack ["geqrf_group"] = Geqrf;
    UngqrGroup Lapack ["ungqr_group"] = Ungqr;

    Solve Linalg ["solve"] = Largest, AbsSums, Logb, Ldexp, Gesv;
    Lstsq Linalg ["lstsq"] = Largest, Ldexp, Geqrf, Unmqr, Ungqr, Gesvd, Gesv, Gemm, Arithmetic;
    Inv Linalg ["inv"] = Solve, Getri;
    Det Linalg ["det", "slogdet"] = Solve;
    Pinv Linalg ["pinv"] = Lstsq;
    Norm Linalg ["norm"] = SumOfSquares, Modulus, Sum, ScalReal, Gesvd;
    Eigh Linalg ["eigh"] = Hegvd;
    Eig Linalg ["eig", "eigvals"] = Largest, Geev;
    Svd Linalg ["svd", "svdvals"] = Largest, Gesvd;
}

impl<T: Scalar> Dgmm<T> {
    /// The same work, element by element.
    pub fn as_product(&self) -> Arithmetic<T> {
        let x = if self.side == Side::Left { self.x } else { self.x.t() };
        Arithmetic::product(x.map(|view| view.broadcast(self.c.shape)), self.a, self.c)
    }
}
