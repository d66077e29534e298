//! ScaLAPACK's routines, with their workspaces.
//!
//! All ranks come here together, with arguments on which they have agreed: the matrices are on one grid and their shapes
//! fit. That is what each `SAFETY` note means by "agreed". A matrix that is factored is not empty.
//!
//! Workspaces are bounds on the formulas in ScaLAPACK's source, for the rank with the largest share. Its own queries overflow,
//! round in single precision, and leave out what inner routines need.

use crate::layout::Layout;
use crate::matrix::Op;
use crate::symbols::Routines;
use crate::{DistMatrix, DistRef, Grid};
use mathmux::{Diag, Result, Scalar, Side, Uplo};
use mathmux_api::{ensure, error, memory};
use std::ffi::c_void;

fn is_complex<T: Scalar>() -> bool {
    size_of::<T>() > size_of::<T::Real>()
}

fn routines<T: Scalar>(grid: &Grid) -> &'static Routines {
    &grid.team().scalapack.routines
        [2 * usize::from(is_complex::<T>()) + usize::from(size_of::<T::Real>() == 8)]
}

fn read<T: ?Sized>(values: &T) -> *const c_void {
    (values as *const T).cast()
}

fn written<T>(values: &mut [T]) -> *mut c_void {
    values.as_mut_ptr().cast()
}

fn letter(uplo: Uplo) -> u8 {
    if uplo == Uplo::Upper { b'U' } else { b'L' }
}

/// Calls a routine. `[a]` stands for the four arguments of a matrix that is read, and `[mut a]` for one that is written.
macro_rules! call {
    ($routine:expr; $($arguments:tt)*) => { call!(@ $routine, (); $($arguments)*,) };
    (@ $routine:expr, ($($done:expr,)*); [mut $a:expr], $($rest:tt)*) => {
        call!(@ $routine, ($($done,)* written(&mut $a.share), &1, &1, &$a.layout.descriptor(),); $($rest)*)
    };
    (@ $routine:expr, ($($done:expr,)*); [$a:expr], $($rest:tt)*) => {
        call!(@ $routine, ($($done,)* read(&$a.share[..]), &1, &1, &$a.layout.descriptor(),); $($rest)*)
    };
    (@ $routine:expr, ($($done:expr,)*); $next:expr, $($rest:tt)*) => { call!(@ $routine, ($($done,)* $next,); $($rest)*) };
    (@ $routine:expr, ($($done:expr,)*);) => { ($routine)($($done),*) };
}

/// A workspace and its length, if all ranks have theirs.
fn workspace<V: Clone + Default>(grid: &Grid, len: usize) -> Result<(Vec<V>, i32)> {
    let own = || {
        ensure!(
            i32::try_from(len).is_ok(),
            TooLarge,
            "its workspace has {len} elements, and ScaLAPACK takes fewer than 2³¹"
        );
        Ok((memory::filled(len.max(1), V::default())?, len as i32))
    };
    grid.team().agree("workspace", own())
}

/// Sees that every rank could allocate this many elements. PBLAS and the redistribution end the job if they cannot.
fn check_room<T>(grid: &Grid, len: usize) -> Result<()> {
    grid.team()
        .agree("room", memory::with_capacity::<T>(len).map(|room| drop(std::hint::black_box(room))))
}

/// The elements of a block row and a block column of a rank's share, with some to spare.
fn panels<T: Scalar>(a: &DistMatrix<T>) -> usize {
    let block = a.grid().block();
    (a.layout.rows.longest() + a.layout.cols.longest() + 2 * block + 1) * (block + 1)
}

fn check_room_for_panels<T: Scalar>(all: &[&DistMatrix<T>]) -> Result<()> {
    /// PBLAS works in panels of this width, whatever the block.
    const WIDTH: usize = 32;
    let of = |a: &DistMatrix<T>| {
        a.layout.rows.longest() * a.cols().min(WIDTH)
            + a.layout.cols.longest() * a.rows().min(WIDTH)
    };
    check_room::<T>(all[0].grid(), all.iter().map(|a| 2 * of(a)).sum())
}

fn sizes<T: Scalar>(a: &DistMatrix<T>) -> [i32; 2] {
    [a.rows() as i32, a.cols() as i32]
}

/// The first positive `info` of any rank, less one. A negative one is an error.
fn outcome(grid: &Grid, routine: &str, info: i32) -> Result<Option<usize>> {
    let refusal = || {
        error::with_vendor_status(
            info,
            error!(Backend, "ScaLAPACK's {routine} refused its argument {}", -info),
        )
    };
    grid.team().agree(routine, if info < 0 { Err(refusal()) } else { Ok(()) })?;
    Ok(grid.team().least((info > 0).then(|| info as usize - 1)))
}

/// Copies between two layouts of one shape, on grids of the same ranks.
pub fn gemr2d<T: Scalar>(
    grid: &Grid,
    (a, of_a): (&[T], Layout),
    (b, of_b): (&mut [T], Layout),
) -> Result<()> {
    assert!(a.len() >= of_a.storage_len() && b.len() >= of_b.storage_len());
    check_room::<T>(grid, a.len() + b.len())?;
    let (m, n, all) = (of_a.rows.len as i32, of_a.cols.len as i32, grid.team().context);
    // SAFETY: agreed, each slice has its layout, and the context has the ranks of both grids.
    unsafe {
        call!(routines::<T>(grid).gemr2d; &m, &n, read(a), &1, &1, &of_a.descriptor(), written(b), &1, &1, &of_b.descriptor(), &all)
    };
    Ok(())
}

/// `C = A`
pub fn geadd<T: Scalar>(a: DistRef<'_, T>, c: &mut DistMatrix<T>) -> Result<()> {
    check_room::<T>(a.grid(), a.matrix.share.len() + c.share.len())?;
    let [m, n] = sizes(c);
    // SAFETY: agreed.
    unsafe {
        call!(routines::<T>(a.grid()).geadd; &(a.op as u8), &m, &n, read(&T::one()), [a.matrix], read(&T::zero()), [mut c])
    };
    Ok(())
}

pub fn gemm<T: Scalar>(
    alpha: T,
    a: DistRef<'_, T>,
    b: DistRef<'_, T>,
    beta: T,
    c: &mut DistMatrix<T>,
) -> Result<()> {
    check_room_for_panels(&[a.matrix, b.matrix, c])?;
    let ([m, n], k) = (sizes(c), a.cols() as i32);
    // SAFETY: agreed.
    unsafe {
        call!(routines::<T>(a.grid()).gemm; &(a.op as u8), &(b.op as u8), &m, &n, &k, read(&alpha), [a.matrix], [b.matrix], read(&beta), [mut c])
    };
    Ok(())
}

/// `uplo` is the triangle as it is stored, and `a` may have more rows than the triangle.
pub fn trsm<T: Scalar>(
    side: Side,
    uplo: Uplo,
    diag: Diag,
    alpha: T,
    a: DistRef<'_, T>,
    b: &mut DistMatrix<T>,
) -> Result<()> {
    check_room_for_panels(&[a.matrix, b])?;
    let ([m, n], side, diag) = (
        sizes(b),
        if side == Side::Left { b'L' } else { b'R' },
        if diag == Diag::Unit { b'U' } else { b'N' },
    );
    // SAFETY: agreed.
    unsafe {
        call!(routines::<T>(a.grid()).trsm; &side, &letter(uplo), &(a.op as u8), &diag, &m, &n, read(&alpha), [a.matrix], [mut b])
    };
    Ok(())
}

/// Gives this rank's pivots. A zero pivot shows on the diagonal.
pub fn getrf<T: Scalar>(a: &mut DistMatrix<T>) -> Result<Vec<i32>> {
    let (grid, [m, n], mut info) = (a.grid().clone(), sizes(a), 0);
    let (mut pivots, _) = workspace(&grid, a.layout.rows.longest() + grid.block())?;
    check_room::<T>(&grid, panels(a))?;
    // SAFETY: agreed, and the pivots have a block more than the rows.
    unsafe { call!(routines::<T>(&grid).getrf; &m, &n, [mut a], pivots.as_mut_ptr(), &mut info) };
    outcome(&grid, "getrf", info).map(|_| pivots)
}

pub fn getrs<T: Scalar>(
    op: Op,
    lu: &DistMatrix<T>,
    pivots: &[i32],
    b: &mut DistMatrix<T>,
) -> Result<()> {
    let (grid, [n, right_sides], mut info) = (lu.grid(), sizes(b), 0);
    // It uses their last block as scratch.
    let mut pivots = grid.team().agree("pivots", memory::collect(pivots.iter().copied()))?;
    check_room_for_panels(&[lu, b])?;
    // SAFETY: agreed, and the pivots are those of `getrf`.
    unsafe {
        call!(routines::<T>(grid).getrs; &(op as u8), &n, &right_sides, [lu], pivots.as_mut_ptr(), [mut b], &mut info, 1)
    };
    outcome(grid, "getrs", info).map(drop)
}

/// Factors the lower triangle. Gives the pivot that was not positive.
pub fn potrf<T: Scalar>(a: &mut DistMatrix<T>) -> Result<Option<usize>> {
    let (grid, [n, _], mut info) = (a.grid().clone(), sizes(a), 0);
    check_room::<T>(&grid, panels(a))?;
    // SAFETY: agreed.
    unsafe { call!(routines::<T>(&grid).potrf; &b'L', &n, [mut a], &mut info, 1) };
    outcome(&grid, "potrf", info)
}

/// Gives the factors of this rank's reflectors.
pub fn geqrf<T: Scalar>(a: &mut DistMatrix<T>) -> Result<Vec<T>> {
    let (grid, [m, n], mut info) = (a.grid().clone(), sizes(a), 0);
    let ((mut tau, _), (mut work, len)) = (
        workspace(&grid, a.layout.cols.longest() + grid.block())?,
        workspace::<T>(&grid, panels(a))?,
    );
    // SAFETY: agreed, and the workspace is long enough.
    unsafe {
        call!(routines::<T>(&grid).geqrf; &m, &n, [mut a], written(&mut tau), written(&mut work), &len, &mut info)
    };
    outcome(&grid, "geqrf", info).map(|_| tau)
}

/// Turns the reflectors of a matrix that is not wide into `Q`.
pub fn ungqr<T: Scalar>(a: &mut DistMatrix<T>, tau: &[T]) -> Result<()> {
    let (grid, [m, n], mut info) = (a.grid().clone(), sizes(a), 0);
    let (mut work, len) = workspace::<T>(&grid, panels(a))?;
    // SAFETY: agreed, `tau` is that of `geqrf`, and the workspace is long enough.
    unsafe {
        call!(routines::<T>(&grid).ungqr; &m, &n, &n, [mut a], read(tau), written(&mut work), &len, &mut info)
    };
    outcome(&grid, "ungqr", info).map(drop)
}

/// `C = Q·C` or `Qᴴ·C`, by the reflectors of a matrix that is not wide. They are changed on the way, and restored.
pub fn unmqr<T: Scalar>(
    op: Op,
    a: &mut DistMatrix<T>,
    tau: &[T],
    c: &mut DistMatrix<T>,
) -> Result<()> {
    let (grid, [m, n], k, mut info) = (a.grid().clone(), sizes(c), a.cols() as i32, 0);
    let op = if op == Op::Adjoint && !is_complex::<T>() { Op::Transpose } else { op };
    let (mut work, len) = workspace::<T>(&grid, panels(c))?;
    // SAFETY: agreed, `tau` is that of `geqrf`, and the workspace is long enough.
    unsafe {
        call!(routines::<T>(&grid).unmqr; &b'L', &(op as u8), &m, &n, &k, [mut a], read(tau), [mut c], written(&mut work), &len, &mut info, 1, 1)
    };
    outcome(&grid, "unmqr", info).map(drop)
}

/// Gives the eigenvalues of the lower triangle, as this rank has found them.
pub fn heevd<T: Scalar>(a: &mut DistMatrix<T>, z: &mut DistMatrix<T>) -> Result<Vec<T::Real>> {
    let (grid, order, mut info) = (a.grid().clone(), a.rows(), 0);
    let (n, routines, share) =
        (order as i32, routines::<T>(&grid), a.layout.rows.longest() * a.layout.cols.longest());
    let (mut values, _) = workspace::<T::Real>(&grid, order)?;
    let (mut integers, integers_len) = workspace(&grid, 7 * order + 8 * grid.cols() + 2)?;
    let (mut reals, reals_len) = workspace::<T::Real>(
        &grid,
        9 * order + (2 + usize::from(is_complex::<T>())) * share + 2 * panels(a),
    )?;
    let (w, reals, integers) = (written(&mut values), written(&mut reals), integers.as_mut_ptr());
    if is_complex::<T>() {
        let (mut work, len) = workspace::<T>(&grid, order + 2 * panels(a))?;
        // SAFETY: agreed, and the workspaces are long enough.
        unsafe {
            call!(routines.complex_heevd; &b'V', &b'L', &n, [mut a], w, [mut z], written(&mut work), &len, reals, &reals_len, integers, &integers_len, &mut info, 1, 1)
        };
    } else {
        // SAFETY: agreed, and the workspaces are long enough.
        unsafe {
            call!(routines.real_heevd; &b'V', &b'L', &n, [mut a], w, [mut z], reals, &reals_len, integers, &integers_len, &mut info, 1, 1)
        };
    }
    outcome(&grid, "heevd", info)?.map_or(Ok(values), |index| Err(error::not_converged(index)))
}

/// Gives the singular values, as this rank has found them, and fills `u` and `vh` unless they are empty.
pub fn gesvd<T: Scalar>(
    a: &mut DistMatrix<T>,
    u: &mut DistMatrix<T>,
    vh: &mut DistMatrix<T>,
) -> Result<Vec<T::Real>> {
    let (grid, [m, n], mut info) = (a.grid().clone(), sizes(a), 0);
    let (short, long, routines) =
        (a.rows().min(a.cols()), a.rows().max(a.cols()), routines::<T>(&grid));
    let vectors = short * (u.rows().div_ceil(grid.size()) + vh.cols().div_ceil(grid.size()));
    let (job, (mut values, _)) =
        (if vectors == 0 { b'N' } else { b'V' }, workspace::<T::Real>(&grid, short)?);
    let (mut work, len) = workspace::<T>(&grid, 6 * long + 4 * short + vectors + 2 * panels(a))?;
    let (mut reals, _) =
        workspace::<T::Real>(&grid, if is_complex::<T>() { 2 + 4 * long } else { 0 })?;
    check_room::<T>(&grid, vectors + u.share.len().max(vh.share.len()))?;
    let (s, work) = (written(&mut values), written(&mut work));
    // SAFETY: agreed, and the workspaces are long enough.
    unsafe {
        match is_complex::<T>() {
            true => {
                call!(routines.complex_gesvd; &job, &job, &m, &n, [mut a], s, [mut u], [mut vh], work, &len, written(&mut reals), &mut info, 1, 1)
            }
            false => {
                call!(routines.real_gesvd; &job, &job, &m, &n, [mut a], s, [mut u], [mut vh], work, &len, &mut info, 1, 1)
            }
        }
    }
    // One past the end says that the ranks' values differ. They do so by rounding where a rank has no part of any vector,
    // because it then takes another algorithm.
    outcome(&grid, "gesvd", info)?
        .filter(|&index| index < short)
        .map_or(Ok(values), |index| Err(error::not_converged(index)))
}
