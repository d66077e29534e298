//! BLAS's extensions, from element-wise kernels and `gemm`. They serve batches as they do one
//! problem.

use super::Compositions;
use crate::route::Temporary;
use crate::{Queue, Result, Scalar, Uplo};
use mathmux_api::calls::*;
use mathmux_api::{Access, Batched, Call, Op, Operand, Part, View, for_types};

pub(super) fn register(all: &mut Compositions) {
    /// A line gives a call with its fields, and the element-wise call that does the same.
    macro_rules! elementwise {
        ($Part:ident: $($Call:ty as $pattern:pat => $call:expr;)*) => {$(
            // SAFETY: the call is valid.
            all.add::<$Call>(|_| vec![$Part::<T>::KEY], |q, &$pattern| unsafe { q.step($call) });
        )*};
    }
    for_types!(T in scalar => {
        elementwise! { Combine:
            Axpby<T> as Axpby { alpha, beta, x, y } => sum(alpha, x, beta, y, y);
            Omatcopy<T> as Omatcopy { op, alpha, a, b } => scaled(alpha, a.after(op), b);
            Omatadd<T> as Omatadd { op_a, op_b, alpha, beta, a, b, c } => sum(alpha, a.after(op_a), beta, b.after(op_b), c);
            Batched<Axpy<T>> as Batched(Axpy { alpha, x, y }) => sum(alpha, x, T::from(1.0), y, y);
            Batched<Omatcopy<T>> as Batched(Omatcopy { op, alpha, a, b }) => scaled(alpha, a.after(op), b);
            Batched<Omatadd<T>> as Batched(Omatadd { op_a, op_b, alpha, beta, a, b, c }) =>
                sum(alpha, a.after(op_a), beta, b.after(op_b), c);
        }
        elementwise! { Arithmetic:
            Dgmm<T> as call => call.as_product();
            Batched<Dgmm<T>> as Batched(call) => call.as_product();
        }
        elementwise! { Assign:
            Batched<CopyVector<T>> as Batched(CopyVector { x, y }) => Assign { x, y };
        }
        all.add(|_| vec![Combine::<T>::KEY], imatcopy::<T>);
        // SAFETY: the call is valid.
        all.add(|_| vec![Combine::<T>::KEY], |q, Batched(call)| unsafe { imatcopy::<T>(q, call) });
        all.add(|_| vec![Gemm::<T>::KEY, Combine::<T>::KEY], gemmt::<T>);
        all.add(|_| vec![Modulus::<T>::KEY, Sum::<<T as Scalar>::Real>::KEY], abs_sums::<T>);
    });
}

/// `z = alpha·x + beta·y`
pub(super) fn sum<T: Scalar>(
    alpha: T,
    x: Operand<T>,
    beta: T,
    y: Operand<T>,
    z: Operand<T>,
) -> Combine<T> {
    let [x, y] = [x, y].map(|input| input.with_access(Access::Read));
    Combine { part: Part::All, alpha, beta, x, y, z }
}

/// `z = alpha·x`
fn scaled<T: Scalar>(alpha: T, x: Operand<T>, z: Operand<T>) -> Combine<T> {
    sum(alpha, x, T::zero(), x, z)
}

unsafe fn imatcopy<T: Scalar>(q: &Queue, &Imatcopy { op, alpha, a }: &Imatcopy<T>) -> Result<()> {
    let before = Temporary::new(q, a.shape)?;
    let before = *before;
    // SAFETY: the call is valid, and the copy is new.
    unsafe {
        q.transfer(*a, *before)?;
        q.step(scaled(alpha, before.after(op), a.map(View::transposed_in_place)))
    }
}

/// Block column by block column: the diagonal block goes through a copy, and the rest is a `gemm`.
unsafe fn gemmt<T: Scalar>(q: &Queue, call: &Gemmt<T>) -> Result<()> {
    let Gemmt { uplo, op_a, op_b, alpha, beta, a, b, c } = *call;
    let n = c.rows();
    // A quarter of the order wastes an eighth of a full product, and keeps the pieces large.
    let width = (n / 4).next_multiple_of(128).clamp(256, 2048).min(n);
    let room = Temporary::<T>::new(q, [width, width, 1])?;
    let room = *room;
    let product = |(i, rows), (j, cols), beta, c| {
        let a = a.map(|view| view.narrowed(usize::from(op_a != Op::None), i, rows));
        let b = b.map(|view| view.narrowed(usize::from(op_b == Op::None), j, cols));
        Gemm { op_a, op_b, alpha, beta, a, b, c }
    };
    for j in (0..n).step_by(width) {
        let cols = width.min(n - j);
        let (whole, diagonal) = (room.block(0, 0, cols, cols), c.block(j, j, cols, cols));
        let (i, rows) = if uplo == Uplo::Lower { (j + cols, n - j - cols) } else { (0, j) };
        // SAFETY: the call is valid, the blocks lie within it, and the room is new.
        unsafe {
            q.step(product((j, cols), (j, cols), T::zero(), whole))?;
            q.step(Combine {
                part: Part::Triangle(uplo),
                ..sum(T::one(), whole, beta, diagonal, diagonal)
            })?;
            if rows > 0 {
                q.step(product((i, rows), (j, cols), beta, c.block(i, j, rows, cols)))?;
            }
        }
    }
    Ok(())
}

unsafe fn abs_sums<T: Scalar>(q: &Queue, &AbsSums { a, sums }: &AbsSums<T>) -> Result<()> {
    let moduli = Temporary::new(q, a.shape)?;
    // SAFETY: the call is valid, the moduli are new, and each column of sums has one for each line.
    unsafe {
        q.step(Modulus { x: a, y: *moduli })?;
        q.step(Sum { x: *moduli, result: sums.col(0) })?;
        q.step(Sum { x: *moduli, result: sums.col(1).t() })
    }
}
