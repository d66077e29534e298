//! The routines, as backends receive them.
//!
//! Shapes agree and no operand is empty. `alpha` is not zero, and an output with a `beta` of zero
//! is not to be read. Pivots and `info` are LAPACK's, counted from one.

use crate::call::calls;
use crate::random::{Generator, Law};
use crate::{Call, Diag, Domain, Element, ElementType, Form, Key, Op, Operand, Operands};
use crate::{Scalar, Side, Types, Uplo, View};

macro_rules! types {
    ($($ty:ident),*) => { &[$(Types::new(ElementType::$ty, ElementType::$ty)),*] };
}

const SCALARS: &[Types] = types![F32, F64, C32, C64];
const RANDOM: &[Types] = types![F32, F64, C32, C64, U32, U64];
const ELEMENTS: &[Types] =
    types![F32, F64, C32, C64, F16, Bf16, I8, I16, I32, I64, U8, U16, U32, U64];

calls! {
    /// `y = x`, within one memory.
    Assign<T: Element> Memory ["copy"] ELEMENTS {} { x: Any<T>, y: Any<T> }
    /// `y = value`
    Full<T: Element> Memory ["full"] ELEMENTS { value: T } { y: Any<T> }
    /// `y = alpha·y` by plain multiplication, where `alpha` may be zero or NaN.
    Scale<T: Scalar> Memory ["scale"] SCALARS { alpha: T } { y: Any<T> }

    /// `result = xᵀ y`
    Dot<T: Scalar> Blas ["dot"] SCALARS {} { x: Vector<T>, y: Vector<T>, result: Dense<T> }
    /// `result = xᴴ y`
    Dotc<T: Scalar> Blas ["dotc"] SCALARS {} { x: Vector<T>, y: Vector<T>, result: Dense<T> }
    /// `result = ‖x‖₂`
    Nrm2<T: Scalar> Blas ["nrm2"] SCALARS {} { x: Forward<T>, result: Dense<T::Real> }
    /// `y += alpha·x`
    Axpy<T: Scalar> Blas ["axpy"] SCALARS { alpha: T } { x: Vector<T>, y: Vector<T> }
    /// `x = alpha·x`, where `alpha` is not NaN.
    Scal<T: Scalar> Blas ["scal"] SCALARS { alpha: T } { x: Forward<T> }

    /// `y = alpha·op(a)·x + beta·y`
    Gemv<T: Scalar> Blas ["gemv"] SCALARS
        { op: Op, alpha: T, beta: T } { a: Matrix<T>, x: Vector<T>, y: Vector<T> }

    /// `c = alpha·op_a(a)·op_b(b) + beta·c`
    Gemm<T: Scalar> Blas ["gemm"] SCALARS
        { op_a: Op, op_b: Op, alpha: T, beta: T } { a: Matrix<T>, b: Matrix<T>, c: Matrix<T> }
    /// `b = alpha·op(a)⁻¹·b` or `alpha·b·op(a)⁻¹`
    Trsm<T: Scalar> Blas ["trsm"] SCALARS
        { side: Side, uplo: Uplo, op: Op, diag: Diag, alpha: T } { a: Matrix<T>, b: Matrix<T> }

    /// `a = l·lᴴ` or `uᴴ·u`. A NaN pivot may go unreported, if it stays on the diagonal.
    Potrf<T: Scalar> Lapack ["potrf"] SCALARS { uplo: Uplo } { a: Matrix<T>, info: Dense<i32> }
    /// `b = a⁻¹·b` from a Cholesky factor.
    Potrs<T: Scalar> Lapack ["potrs"] SCALARS { uplo: Uplo } { a: Matrix<T>, b: Matrix<T> }
    /// `a = p·l·u`, completed also when a pivot is zero.
    Getrf<T: Scalar> Lapack ["getrf"] SCALARS
        {} { a: Matrix<T>, pivots: Dense<i32>, info: Dense<i32> }
    /// `b = a⁻¹·b` from LU factors whose pivots are in range.
    Getrs<T: Scalar> Lapack ["getrs"] SCALARS
        {} { a: Matrix<T>, pivots: Dense<i32>, b: Matrix<T> }

    /// `b = a⁻¹·b`, destroying `a`. A zero pivot is an error.
    Solve<T: Scalar> Linalg ["solve"] SCALARS {} { a: Any<T>, b: Any<T> }

    /// `out` = the next values of `law`, part by part, from the words of `generator`.
    Random<T: Element> Rng ["fill"] RANDOM { generator: Generator, law: Law } { out: Dense<T> }
}
