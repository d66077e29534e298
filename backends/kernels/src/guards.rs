//! The host's side of `guards.cu`.
//!
//! Without a run-time compiler, the host looks at a copy. That costs far less than leaving the whole
//! routine to it.

use crate::map::{self, FAMILY, Map};
use crate::{Launcher, Scratch};
use mathmux_api::dither::{self, is_below, places};
use mathmux_api::{Direction, Part, RawOperand, RawView, Real, Result, Scalar, Transfer, Uplo};

/// Runs an LU factorization, and then puts NaN on the diagonal of each matrix that held one, so
/// that every solve and determinant shows it. cuSOLVER reads NaN as zero.
///
/// # Safety
/// `a` is writable device memory, and column-major.
pub unsafe fn keeping_nan<T: Scalar>(
    stream: &dyn Launcher,
    a: RawOperand<T>,
    factor: &dyn Fn() -> Result<()>,
) -> Result<()> {
    let nan = T::from_real(Real::nearest(f64::NAN));
    if !map::is_usable(stream, T::TYPE) {
        let is_nan = |x: &T| x.real().into().is_nan() || x.imag().into().is_nan();
        let mut spoiled = Vec::new();
        // SAFETY: the caller vouches for each matrix, and so for its first element.
        unsafe {
            for matrix in matrices(a) {
                spoiled.extend(download(stream, matrix)?.iter().any(is_nan).then_some(matrix));
            }
            factor()?;
            return spoiled.into_iter().try_for_each(|matrix| upload(stream, &[nan], matrix));
        }
    }
    let module = FAMILY.module(stream, T::TYPE, 0)?;
    let (_memory, flags) = Scratch::matrices::<i32>(stream, [1, 1, a.count()])?;
    // SAFETY: the caller vouches for `a`, and each of its matrices has a new flag.
    unsafe {
        stream.zero(flags.origin, flags.len() * size_of::<i32>())?;
        Map::new(c"map_find_nan").launch(stream, module, &[*a, flags.broadcast(a.shape)])?;
        factor()?;
        let views = [a.diagonal(), flags.broadcast(a.diagonal().shape)];
        Map::with(c"map_fill_flagged", [nan]).launch(stream, module, &views)
    }
}

/// Clears the off-diagonal elements of balanced Hermitian matrices whose squares would lose digits
/// to underflow. They lie far below the rounding error, but a library can make reflectors from them that
/// are not unitary, which spoils the large eigenvalues too.
///
/// # Safety
/// `a` is writable device memory, and dense.
pub unsafe fn flush_negligible<T: Scalar>(
    stream: &dyn Launcher,
    uplo: Uplo,
    a: RawOperand<T>,
) -> Result<()> {
    /// Elements may still shrink during the reduction.
    const MARGIN: f64 = 16.0;
    let smallest_normal =
        if size_of::<T::Real>() == 4 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
    let (part, least) = (Part::Triangle(uplo), MARGIN * smallest_normal.sqrt());
    if !map::is_usable(stream, T::TYPE) {
        let flush = |values: &mut [T]| {
            for (i, j) in places(part, a.rows(), a.cols()) {
                let value = &mut values[i + j * a.rows()];
                if is_below(*value, least) {
                    *value = T::zero();
                }
            }
        };
        // SAFETY: the caller vouches for `a`.
        return unsafe { change_on_host(stream, a, flush) };
    }
    let module = FAMILY.module(stream, T::TYPE, 0)?;
    // SAFETY: the caller vouches for `a`, and the module is that of its type.
    unsafe { Map { part, shift: least, ..Map::new(c"map_flush") }.launch(stream, module, &[*a]) }
}

/// Adds [noise](mathmux_api::dither) to balanced Hermitian matrices.
///
/// # Safety
/// `a` is writable device memory, and dense.
pub unsafe fn dither<T: Scalar>(stream: &dyn Launcher, uplo: Uplo, a: RawOperand<T>) -> Result<()> {
    let (part, (epsilon, least)) = (Part::Triangle(uplo), dither::sizes::<T>());
    if !map::is_usable(stream, T::TYPE) {
        // SAFETY: the caller vouches for `a`.
        return unsafe {
            change_on_host(stream, a, |values| dither::apply(part, a.rows(), values))
        };
    }
    let module = FAMILY.module(stream, T::TYPE, 0)?;
    let (_memory, flags) = Scratch::matrices::<i32>(stream, [1, 1, a.count()])?;
    let views = [*a, flags.broadcast(a.shape)];
    let dither = Map {
        part,
        shift: least,
        ..Map::with(c"map_dither", [T::from_real(Real::nearest(epsilon))])
    };
    // SAFETY: the caller vouches for `a`, and each of its matrices has a new flag.
    unsafe {
        stream.zero(flags.origin, flags.len() * size_of::<i32>())?;
        Map { part, ..Map::new(c"map_find_wide") }.launch(stream, module, &views)?;
        dither.launch(stream, module, &views)
    }
}

/// Puts each column of `values` in order, and the columns of its matrix of `vectors` with it.
///
/// # Safety
/// Both are writable and dense, and `vectors` has a column for each value.
pub unsafe fn sort_pairs<T: Scalar>(
    stream: &dyn Launcher,
    values: RawOperand<T::Real>,
    vectors: Option<RawOperand<T>>,
) -> Result<()> {
    if !map::is_usable(stream, T::TYPE) {
        // SAFETY: each matrix of a writable, dense batch is so too.
        return (0..values.count()).try_for_each(|k| unsafe {
            let one = |view: RawView| view.narrowed(2, k, 1);
            sort_on_host(stream, values.map(one), vectors.map(|vectors| vectors.map(one)))
        });
    }
    let rows = T::from_real(Real::nearest(vectors.map_or(0.0, |vectors| vectors.rows() as f64)));
    let map = Map { shift: values.rows() as f64, ..Map::with(c"map_sort_pairs", [rows]) };
    let starts =
        [*values.element(0), vectors.map_or(*values.element(0), |vectors| *vectors.element(0))];
    // SAFETY: a thread gets the start of one list of values and of its vectors, with their lengths.
    unsafe { map.launch(stream, FAMILY.module(stream, T::TYPE, 0)?, &starts) }
}

/// # Safety
/// As for [`sort_pairs`], with one column of values.
unsafe fn sort_on_host<T: Scalar>(
    stream: &dyn Launcher,
    values: RawOperand<T::Real>,
    vectors: Option<RawOperand<T>>,
) -> Result<()> {
    // SAFETY: both are dense device memory, and what goes back has as many elements as came.
    unsafe {
        let mut found = download(stream, values)?;
        if found.is_sorted() {
            return Ok(());
        }
        let mut order = Vec::from_iter(0..found.len());
        order.sort_by(|&i, &j| f64::total_cmp(&found[i].into(), &found[j].into()));
        found = order.iter().map(|&j| found[j]).collect();
        upload(stream, &found, values)?;
        let Some(vectors) = vectors else { return Ok(()) };
        let (columns, rows) = (download(stream, vectors)?, vectors.rows());
        order.iter().enumerate().try_for_each(|(to, &from)| {
            upload(stream, &columns[from * rows..][..rows], vectors.col(to))
        })
    }
}

/// # Safety
/// `a` is writable device memory, and dense.
unsafe fn change_on_host<T: Scalar>(
    stream: &dyn Launcher,
    a: RawOperand<T>,
    change: impl Fn(&mut [T]),
) -> Result<()> {
    // SAFETY: the caller vouches for each matrix, and its copy has as many elements.
    matrices(a).try_for_each(|matrix| unsafe {
        let mut values = download(stream, matrix)?;
        change(&mut values);
        upload(stream, &values, matrix)
    })
}

fn matrices<T: Scalar>(batch: RawOperand<T>) -> impl Iterator<Item = RawOperand<T>> {
    (0..batch.count()).map(move |k| batch.map(|view| view.narrowed(2, k, 1)))
}

/// # Safety
/// `a` is one column-major matrix in the device's memory.
unsafe fn download<T: Scalar>(stream: &dyn Launcher, a: RawOperand<T>) -> Result<Vec<T>> {
    let mut values = mathmux_api::memory::with_capacity(a.len())?;
    values.resize(a.len(), T::zero());
    let (target, bytes) = (values.as_mut_ptr().cast(), size_of_val(&values[..]));
    // SAFETY: the dense copy has as many elements as `values`, which outlives the wait.
    unsafe {
        let (_memory, dense) = Scratch::copy_of(stream, a)?;
        let transfer = Transfer::run(Direction::Download, dense.origin, target, bytes);
        stream.transfer(transfer).and(stream.sync()).map(|()| values)
    }
}

/// # Safety
/// `a` starts with that many writable elements in a row, in the device's memory.
unsafe fn upload<T: Scalar>(stream: &dyn Launcher, values: &[T], a: RawOperand<T>) -> Result<()> {
    let (source, bytes) = (values.as_ptr().cast(), size_of_val(values));
    // SAFETY: the caller vouches for `a`, and `values` outlives the wait.
    unsafe { stream.transfer(Transfer::run(Direction::Upload, source, a.origin, bytes)) }
        .and(stream.sync())
}
