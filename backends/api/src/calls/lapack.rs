//! LAPACK. Pivots and `info` are LAPACK's, counted from one.
//!
//! The eigenvalue and singular value calls, `Ungtr` and `Ungbr` take dense matrices, because
//! cuSOLVER writes between padded columns.

use super::declare::calls;
use super::shapes::{is_matrix, is_number, is_off_diagonal, is_square, is_vector, side_len};
use crate::factors::Vectors;
use crate::{BlockSwaps, Diag, Input, Op, Output, RowSwaps, Scalar, Side, Uplo};

calls! {
    /// `a = l·lᴴ` or `uᴴ·u`. A NaN pivot may go unreported, if it stays on the diagonal.
    Potrf<T: Scalar> + PotrfBatch { uplo: Uplo }
        { a: Output<T> as Matrix, info: Output<i32> as Dense }
        where is_square(a, a.rows()) && is_number(info);

    /// `b = a⁻¹·b` from a Cholesky factor.
    Potrs<T: Scalar> + PotrsBatch { uplo: Uplo }
        { a: Input<T> as Matrix, b: Output<T> as Matrix }
        where is_square(a, b.rows());

    /// `a = a⁻¹` from a Cholesky factor that is not singular.
    Potri<T: Scalar> { uplo: Uplo }
        { a: Output<T> as Matrix }
        where is_square(a, a.rows());

    /// `a = p·l·u`, completed also when a pivot is zero. The matrices of a batch are square.
    Getrf<T: Scalar> + GetrfBatch {}
        { a: Output<T> as Matrix, pivots: Output<i32> as Dense, info: Output<i32> as Dense }
        where is_vector(pivots, a.min_dim()) && is_number(info),
        in a batch: a.rows() == a.cols();

    /// `b = op(a)⁻¹·b` from LU factors whose pivots are in range. A batch does not repeat one
    /// `a`, and has no `op`.
    Getrs<T: Scalar> + GetrsBatch { op: Op }
        { a: Input<T> as Matrix, pivots: RowSwaps<i32> as Dense, b: Output<T> as Matrix }
        where is_square(a, b.rows()) && is_vector(pivots, b.rows()),
        in a batch: *op == Op::None && a.without_repeated_matrices().count() == a.count();

    /// `a = a⁻¹` from LU factors whose pivots are in range.
    Getri<T: Scalar> + GetriBatch {}
        { a: Output<T> as Matrix, pivots: RowSwaps<i32> as Dense }
        where is_square(a, a.rows()) && is_vector(pivots, a.rows());

    /// `a = l·d·lᵀ` or `u·d·uᵀ` for a finite `a`, completed also when a pivot is zero.
    Sytrf<T: Scalar> { uplo: Uplo }
        { a: Output<T> as Matrix, pivots: Output<i32> as Dense, info: Output<i32> as Dense }
        where is_square(a, a.rows()) && is_vector(pivots, a.rows()) && is_number(info);

    /// [`Sytrf`] for a Hermitian `a`.
    Hetrf<T: Scalar> { uplo: Uplo }
        { a: Output<T> as Matrix, pivots: Output<i32> as Dense, info: Output<i32> as Dense }
        where is_square(a, a.rows()) && is_vector(pivots, a.rows()) && is_number(info);

    /// `b = a⁻¹·b` from [`Sytrf`]'s factors, whose pivots are valid.
    Sytrs<T: Scalar> { uplo: Uplo }
        { a: Input<T> as Matrix, pivots: BlockSwaps<i32>(uplo) as Host, b: Output<T> as Matrix }
        where is_square(a, b.rows()) && is_vector(pivots, b.rows());

    /// [`Sytrs`] from [`Hetrf`]'s.
    Hetrs<T: Scalar> { uplo: Uplo }
        { a: Input<T> as Matrix, pivots: BlockSwaps<i32>(uplo) as Host, b: Output<T> as Matrix }
        where is_square(a, b.rows()) && is_vector(pivots, b.rows());

    /// `b = op(a)⁻¹·b` for a triangular `a` that is not singular.
    Trtrs<T: Scalar> { uplo: Uplo, op: Op, diag: Diag }
        { a: Input<T> as Matrix, b: Output<T> as Matrix }
        where is_square(a, b.rows());

    /// `a = a⁻¹` for a triangular `a` that is not singular.
    Trtri<T: Scalar> { uplo: Uplo, diag: Diag }
        { a: Output<T> as Matrix }
        where is_square(a, a.rows());

    /// `a = q·r`
    Geqrf<T: Scalar> + GeqrfBatch {}
        { a: Output<T> as Matrix, tau: Output<T> as Dense }
        where is_vector(tau, a.min_dim());

    /// `a` = the leading columns of [`Geqrf`]'s `q`.
    Ungqr<T: Scalar> + UngqrBatch {}
        { a: Output<T> as Matrix, tau: Input<T> as Dense }
        where tau.cols() == 1 && tau.rows() <= a.cols() && a.cols() <= a.rows();

    /// `c = op(q)·c` or `c·op(q)`, where `op` is none or the adjoint. `a` has a column for each `tau`.
    Unmqr<T: Scalar> { side: Side, op: Op }
        { a: Input<T> as Matrix, tau: Input<T> as Dense, c: Output<T> as Matrix }
        where a.rows() == side_len(*side, c) && is_vector(tau, a.cols()) && a.cols() <= a.rows();

    /// `a = r·q`
    Gerqf<T: Scalar> {}
        { a: Output<T> as Matrix, tau: Output<T> as Dense }
        where is_vector(tau, a.min_dim());

    /// [`Unmqr`] for [`Gerqf`]'s `q`. `a` has a row for each `tau`.
    Unmrq<T: Scalar> { side: Side, op: Op }
        { a: Input<T> as Matrix, tau: Input<T> as Dense, c: Output<T> as Matrix }
        where a.cols() == side_len(*side, c) && is_vector(tau, a.rows()) && a.rows() <= a.cols();

    /// `a = q·t·qᴴ`. For a single row, `e` and `tau` are spare elements.
    Hetrd<T: Scalar> { uplo: Uplo }
        {
            a: Output<T> as Matrix,
            d: Output<T::Real> as Dense,
            e: Output<T::Real> as Dense,
            tau: Output<T> as Dense,
        }
        where is_square(a, a.rows()) && is_vector(d, a.rows()) && is_off_diagonal(e, a) && is_off_diagonal(tau, a);

    /// `a` = [`Hetrd`]'s `q`.
    Ungtr<T: Scalar> { uplo: Uplo }
        { a: Output<T> as Dense, tau: Input<T> as Dense }
        where is_square(a, tau.rows() + 1) && tau.cols() == 1;

    /// [`Unmqr`] for [`Hetrd`]'s `q`.
    Unmtr<T: Scalar> { side: Side, uplo: Uplo, op: Op }
        { a: Input<T> as Matrix, tau: Input<T> as Dense, c: Output<T> as Matrix }
        where is_square(a, side_len(*side, c)) && is_vector(tau, a.rows() - 1);

    /// `a = q·b·pᴴ` for an `a` that is not wide. For a single column, `e` is a spare element.
    Gebrd<T: Scalar> {}
        {
            a: Output<T> as Matrix,
            d: Output<T::Real> as Dense,
            e: Output<T::Real> as Dense,
            tau_q: Output<T> as Dense,
            tau_p: Output<T> as Dense,
        }
        where a.cols() <= a.rows() && is_off_diagonal(e, a)
            && is_vector(d, a.cols()) && is_vector(tau_q, a.cols()) && is_vector(tau_p, a.cols());

    /// `a` = the leading part of `q` (left) or `pᴴ` (right), of a matrix whose other side was `depth`.
    Ungbr<T: Scalar> { side: Side, depth: usize }
        { a: Output<T> as Dense, tau: Input<T> as Dense }
        where side_len(side.opposite(), a) <= side_len(*side, a)
            && is_vector(tau, side_len(*side, a).min(*depth))
            && tau.rows() <= a.min_dim();

    /// `w` = the eigenvalues of a balanced `a`, which is overwritten, with `vectors` by those.
    ///
    /// One of mathmux's kernels for a batch takes any values, and writes `a` only with `vectors`. If
    /// `(i, j)` is the first element, going down the columns, that is not finite, `info` is
    /// `−1 − (i + j·rows)`.
    Heevd<T: Scalar> + HeevdBatch { uplo: Uplo, vectors: bool }
        { a: Output<T> as Dense, w: Output<T::Real> as Dense, info: Output<i32> as Dense }
        where is_square(a, a.rows()) && is_vector(w, a.rows()) && is_number(info);

    /// [`Heevd`] for the pairs from `first` on that `z` has columns for. `w` has room for all.
    Heevdx<T: Scalar> { uplo: Uplo, first: usize }
        {
            a: Output<T> as Dense,
            w: Output<T::Real> as Dense,
            z: Output<T> as Dense,
            info: Output<i32> as Dense,
        }
        where is_square(a, z.rows()) && is_vector(w, a.rows()) && is_number(info)
            && first.saturating_add(z.cols()) <= a.rows();

    /// `a = u·s·vh` for a balanced `a` that is not wide, and is overwritten. Vectors that are not
    /// wanted are spare elements. One of mathmux's kernels for a batch takes any values, as for [`Heevd`].
    Gesvd<T: Scalar> + GesvdBatch { vectors: Vectors }
        {
            a: Output<T> as Dense,
            s: Output<T::Real> as Dense,
            u: Output<T> as Dense,
            vh: Output<T> as Dense,
            info: Output<i32> as Dense,
        }
        where a.cols() <= a.rows() && is_vector(s, a.cols()) && is_number(info) && match vectors {
            Vectors::None => true,
            Vectors::Thin => is_matrix(u, (a.rows(), a.cols())) && is_square(vh, a.cols()),
            Vectors::Full => is_square(u, a.rows()) && is_square(vh, a.cols()),
        };

    /// `a·v = v·w` as in LAPACK, for a balanced `a` that is overwritten. For a real type, `w` has a
    /// second column for the imaginary parts. Without `vectors`, `v` is a spare element. The vectors
    /// may have any length.
    Geev<T: Scalar> { vectors: bool }
        {
            a: Output<T> as Dense,
            w: Output<T> as Dense,
            v: Output<T> as Dense,
            info: Output<i32> as Dense,
        }
        where is_square(a, a.rows()) && is_matrix(w, (a.rows(), 2 / T::TYPE.parts())) && is_number(info)
            && (!vectors || is_square(v, a.rows()));
}
