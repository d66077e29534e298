//! Blocked factorizations from our [panel kernels](crate::panel) and the vendor's BLAS.
//! They run where the vendor's solver lacks a routine, or gets it wrong.
//!
//! Each function is `unsafe` because it trusts its call to be valid.

use crate::panel::{self, Indefinite, Panels};
use crate::steps::{read, run, run_on_each};
use crate::{Launcher, Scratch, map, small};
use mathmux_api::calls::raw::{Combine, Gemm, Getrf, Herk, Hetrf, Potrf, Sytrf, Trsm};
use mathmux_api::{
    Batched, Condition, Diag, Op, Part, RawCall, RawOperand, Real, Result, Route, Scalar,
};
use mathmux_api::{Side, Size, Table, Uplo, for_types};
use std::ops::Range;

const CHOLESKY_PANEL: usize = 32;
const LU_PANEL: usize = 16;
const INDEFINITE_PANEL: usize = 32;

/// A longer batch is factored in parts, which keeps every launch within the devices' limits.
const LARGEST_BATCH: usize = 1 << 12;

/// Adds them behind the entries that the table has.
pub(super) fn register(table: &mut Table<impl Launcher>) {
    for_types!(T in scalar => {
        small::add_cholesky::<T>(table);
        small::add_lu::<T>(table);
        add::<T, _, _>(table, potrf::<T>);
        add::<T, _, _>(table, getrf::<T>);
        add::<T, _, _>(table, potrf_batch::<T>);
        add::<T, _, _>(table, getrf_batch::<T>);
        add::<T, _, _>(table, sytrf::<T>);
        add::<T, _, _>(table, hetrf::<T>);
    });
}

fn add<T: Scalar, C: RawCall, L: Launcher>(
    table: &mut Table<L>,
    routine: unsafe fn(&dyn Launcher, &C) -> Result<()>,
) {
    // SAFETY: an entry is only run with a valid call.
    let run = move |stream: &L, call: &C| unsafe { routine(stream, call) };
    table.add_if(Route::Composed, has_parts::<T, L>(), run).limit = i32::MAX as usize;
}

fn has_parts<T: Scalar, L: Launcher>() -> Condition<L> {
    let (gemm, trsm) = (Batched::<Gemm<T>>::KEY, Batched::<Trsm<T>>::KEY);
    let parts = [Gemm::<T>::KEY, Trsm::<T>::KEY, Herk::<T>::KEY, Combine::<T>::KEY, gemm, trsm];
    Condition::new(move |stream: &L, _| {
        parts.iter().all(|&part| stream.entry(part, Size::of_one(1)).is_some())
            && panel::is_usable(stream, T::TYPE)
    })
}

/// Two halves of the columns, of which the first is a whole number of panels.
fn halves(columns: Range<usize>, panel: usize) -> (Range<usize>, Range<usize>) {
    let middle = columns.start + (columns.len() / 2).next_multiple_of(panel);
    (columns.start..middle, middle..columns.end)
}

fn block<T: Scalar>(a: RawOperand<T>, rows: &Range<usize>, cols: &Range<usize>) -> RawOperand<T> {
    a.block(rows.start, cols.start, rows.len(), cols.len())
}

unsafe fn potrf<T: Scalar>(stream: &dyn Launcher, call: &Potrf<T>) -> Result<()> {
    // The transpose of Uᴴ·U is L·Lᴴ for L = Uᵀ.
    let lower = if call.uplo == Uplo::Lower { call.a } else { call.a.t() };
    let panels = Panels::new(stream, *lower, None, call.info)?;
    // SAFETY: the call is valid, and no column comes before these.
    unsafe { cholesky_of_columns(stream, &panels, call, 0..lower.cols()) }
}

unsafe fn potrf_batch<T: Scalar>(stream: &dyn Launcher, calls: &Batched<Potrf<T>>) -> Result<()> {
    // SAFETY: each part of a valid batch is valid.
    calls.chunks(LARGEST_BATCH).try_for_each(|part| unsafe { potrf(stream, &part.0) })
}

/// Factors a diagonal block by halves, so that most of the work is in large products.
unsafe fn cholesky_of_columns<T: Scalar>(
    stream: &dyn Launcher,
    panels: &Panels<'_>,
    call: &Potrf<T>,
    columns: Range<usize>,
) -> Result<()> {
    if columns.len() <= CHOLESKY_PANEL {
        // SAFETY: the caller has applied the earlier columns.
        return unsafe { panels.cholesky(columns) };
    }
    let (Potrf { uplo, a, .. }, adjoint) = (*call, Op::adjoint(T::TYPE));
    let (left, right) = halves(columns, CHOLESKY_PANEL);
    let (side, op, b) = match uplo {
        Uplo::Lower => (Side::Right, Op::None, block(a, &right, &left)),
        Uplo::Upper => (Side::Left, adjoint, block(a, &left, &right)),
    };
    let (factor, rest, diag) = (block(a, &left, &left), block(a, &right, &right), Diag::NonUnit);
    // SAFETY: the three blocks are disjoint parts of the call's triangle.
    unsafe {
        cholesky_of_columns(stream, panels, call, left)?;
        run_on_each(stream, Trsm { side, uplo, op: adjoint, diag, alpha: T::one(), a: factor, b })?;
        subtract_square(stream, uplo, op, b, rest)?;
        cholesky_of_columns(stream, panels, call, right)
    }
}

/// `c -= op(a)·op(a)ᴴ` on one triangle of each matrix.
unsafe fn subtract_square<T: Scalar>(
    stream: &dyn Launcher,
    uplo: Uplo,
    op: Op,
    a: RawOperand<T>,
    c: RawOperand<T>,
) -> Result<()> {
    if c.count() == 1 {
        let (alpha, beta) = (Real::nearest(-1.0), Real::nearest(1.0));
        // SAFETY: the operands are disjoint blocks of a valid call's.
        return unsafe { run(stream, Herk { uplo, op, alpha, beta, a, c }) };
    }
    // There is no batched `herk`.
    let (_memory, square) = Scratch::matrices::<T>(stream, c.shape)?;
    let (op_b, one, part) = (op.inverse(T::TYPE), T::one(), Part::Triangle(uplo));
    let product = Gemm { op_a: op, op_b, alpha: one, beta: T::zero(), a, b: a, c: square };
    // SAFETY: `a` and `c` are disjoint blocks of a valid call's, and the square is new.
    unsafe {
        run(stream, Batched(product))?;
        run(stream, Combine { part, alpha: -one, beta: one, x: square, y: c, z: c })
    }
}

/// LU with partial pivoting, which takes any values.
///
/// # Safety
/// The call is valid, and in the device's memory.
pub unsafe fn getrf<T: Scalar>(
    stream: &dyn Launcher,
    &Getrf { a, pivots, info }: &Getrf<T>,
) -> Result<()> {
    let (panels, steps) = (Panels::new(stream, *a, Some(pivots), info)?, pivots.rows());
    // SAFETY: the call is valid, and has a pivot for each of the leading columns.
    unsafe {
        lu_of_columns(stream, &panels, a, 0..steps)?;
        if steps < a.cols() {
            eliminate(stream, a, &(0..steps), &(steps..a.cols()))
        } else {
            Ok(())
        }
    }
}

unsafe fn getrf_batch<T: Scalar>(stream: &dyn Launcher, calls: &Batched<Getrf<T>>) -> Result<()> {
    // SAFETY: each part of a valid batch is valid.
    calls.chunks(LARGEST_BATCH).try_for_each(|part| unsafe { getrf(stream, &part.0) })
}

/// Factors some columns by halves, so that most of the work is in large products.
unsafe fn lu_of_columns<T: Scalar>(
    stream: &dyn Launcher,
    panels: &Panels<'_>,
    a: RawOperand<T>,
    columns: Range<usize>,
) -> Result<()> {
    // SAFETY: the caller has applied the earlier columns, and the left half is applied here.
    unsafe {
        if columns.len() <= LU_PANEL {
            return panels.lu(columns);
        }
        let (left, right) = halves(columns, LU_PANEL);
        lu_of_columns(stream, panels, a, left.clone())?;
        eliminate(stream, a, &left, &right)?;
        lu_of_columns(stream, panels, a, right)
    }
}

/// Applies the factored columns `left` to the columns `right`, whose rows are already exchanged.
unsafe fn eliminate<T: Scalar>(
    stream: &dyn Launcher,
    a: RawOperand<T>,
    left: &Range<usize>,
    right: &Range<usize>,
) -> Result<()> {
    let (op, one, below) = (Op::None, T::one(), &(left.end..a.rows()));
    let (side, uplo, diag, b) = (Side::Left, Uplo::Lower, Diag::Unit, block(a, left, right));
    // SAFETY: the four blocks are disjoint parts of `a`.
    unsafe {
        run_on_each(stream, Trsm { side, uplo, op, diag, alpha: one, a: block(a, left, left), b })?;
        if below.is_empty() {
            return Ok(());
        }
        let (a, c) = (block(a, below, left), block(a, below, right));
        run_on_each(stream, Gemm { op_a: op, op_b: op, alpha: -one, beta: one, a, b, c })
    }
}

unsafe fn sytrf<T: Scalar>(stream: &dyn Launcher, call: &Sytrf<T>) -> Result<()> {
    // SAFETY: these are a valid call's operands.
    unsafe { indefinite(stream, Op::Transpose, call.uplo, call.a, call.pivots, call.info) }
}

unsafe fn hetrf<T: Scalar>(stream: &dyn Launcher, call: &Hetrf<T>) -> Result<()> {
    // SAFETY: these are a valid call's operands.
    unsafe { indefinite(stream, Op::adjoint(T::TYPE), call.uplo, call.a, call.pivots, call.info) }
}

/// `a = l·d·mirror(l)`. It works on a copy, whose other triangle `gemm` may overwrite. Where a
/// panel ends depends on its pivots, so the host waits for each.
unsafe fn indefinite<T: Scalar>(
    stream: &dyn Launcher,
    mirror: Op,
    uplo: Uplo,
    given: RawOperand<T>,
    pivots: RawOperand<i32>,
    info: RawOperand<i32>,
) -> Result<()> {
    // The upper form is the lower one, counted from the other end.
    let (n, is_reversed) = (given.rows(), uplo == Uplo::Upper);
    let given = if is_reversed { given.map(|view| view.reversed(0).reversed(1)) } else { given };
    let (_a_memory, a) = Scratch::matrices::<T>(stream, given.shape)?;
    let (_l_memory, l) = Scratch::matrices::<T>(stream, [n, INDEFINITE_PANEL + 1, 1])?;
    let (_w_memory, w) = Scratch::matrices::<T>(stream, l.shape)?;
    let (_done_memory, done) = Scratch::matrices::<i32>(stream, [1; 3])?;
    let with =
        Indefinite { room: [*l, *w], done, is_hermitian: mirror == Op::Adjoint, is_reversed };
    let (panels, one, mut first) = (Panels::new(stream, *a, Some(pivots), info)?, T::one(), 0);
    // SAFETY: the call is valid, the rest is new, and a panel fills as many columns as it reports.
    unsafe {
        map::assign_triangle(stream, Uplo::Lower, given, a)?;
        while first < n {
            panels.indefinite(first..n.min(first + INDEFINITE_PANEL), &with)?;
            let width = read(stream, done)? as usize;
            first += width;
            if first < n {
                let [l, w] = [l, w].map(|room| block(room, &(first..n), &(0..width)));
                let (op_a, c) = (Op::None, block(a, &(first..n), &(first..n)));
                run(stream, Gemm { op_a, op_b: mirror, alpha: -one, beta: one, a: l, b: w, c })?;
            }
        }
        map::assign_triangle(stream, Uplo::Lower, a, given)
    }
}
