//! Sparse matrices, against the same matrices with their zeros.

mod direct;
mod iterative;

use super::prelude::*;
use mathmux::sparse::{self, Csr, CsrRef};
use mathmux::{ElementType, Matrix, Queue, Vector};

pub use direct::{singular_matrices, solve};
pub use iterative::{cg, failing_iterations, lobpcg, lsmr, preconditioners};

/// About `per_row` entries a row, with some empty rows and columns.
fn scattered<T: Field>(t: &mut Trial<'_>, rows: usize, cols: usize, per_row: usize) -> Grid {
    let chances = t.random::<f64>(rows, cols);
    let is_entry = |i: usize, j: usize| {
        chances[(i, j)].re.abs() * (cols as f64) < per_row as f64 && i % 7 != 3 && j % 11 != 5
    };
    t.random::<T>(rows, cols).map(|i, j, value| if is_entry(i, j) { value } else { ZERO })
}

/// A grid's entries, given backwards, with 64-bit indices if it `is_wide`.
fn compressed<T: Field>(q: &Queue, a: &Grid, is_wide: bool) -> Outcome<Csr<T>> {
    let entries = a.values.iter().enumerate().rev().filter(|&(_, &value)| value != ZERO);
    let a = Csr::from_triplets(
        q,
        a.rows,
        a.cols,
        entries.map(|(at, &value)| (at % a.rows, at / a.rows, T::narrow(value))),
    )?;
    Ok(if is_wide { a.with_wide_indices()? } else { a })
}

fn grid_of<T: Field>(a: &Matrix<T>) -> Outcome<Grid> {
    Ok(Grid {
        rows: a.rows(),
        cols: a.cols(),
        values: a.to_vec()?.into_iter().map(T::widen).collect(),
    })
}

fn upload<T: Field>(q: &Queue, a: &Grid) -> Outcome<Matrix<T>> {
    Ok(Matrix::from_fn(q, a.rows, a.cols, |i, j| T::narrow(a[(i, j)]))?)
}

fn distance(a: &Grid, b: &Grid) -> f64 {
    a.map(|i, j, value| value - b[(i, j)]).norm()
}

/// A matrix as it is, transposed, adjoint and conjugated, each with what it then shows.
fn forms_of<'a, T: Field>(a: &'a Csr<T>, grid: &Grid) -> [(CsrRef<'a, T>, Grid); 4] {
    [(a.into(), grid.clone()), (a.t(), grid.t()), (a.h(), grid.h()), (a.t().h(), grid.conj())]
}

/// Holds each element of `alpha·A·x + beta·y` to the rounding errors of its own terms.
fn is_product<T: Field>(found: &Grid, [alpha, beta]: [c64; 2], [a, x, y]: [&Grid; 3]) -> Outcome {
    for (i, j) in cross(0..found.rows, 0..found.cols) {
        let terms = (0..a.cols)
            .filter(|&k| a[(i, k)] != ZERO && alpha != ZERO)
            .map(|k| alpha * a[(i, k)] * x[(k, j)]);
        let terms = Vec::from_iter(terms.chain((beta != ZERO).then(|| beta * y[(i, j)])));
        let (wanted, sizes): (c64, f64) =
            (terms.iter().sum(), terms.iter().map(|term| term.norm()).sum());
        let bound = (8.0 + 2.0 * (terms.len() as f64).sqrt()) * T::EPSILON * sizes;
        require!(
            (found[(i, j)] - wanted).norm() <= bound,
            "element ({i}, {j}) is {}, and not {wanted}",
            found[(i, j)]
        );
    }
    Ok(())
}

pub fn construction<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, number) = (t.q, |value: f64| T::narrow(value.into()));
    let wanted = [(0, 0, 1.0), (0, 3, 2.0), (2, 1, 3.0), (2, 2, 0.0)]
        .map(|(i, j, value)| (i, j, number(value)));
    let by_triplets = Csr::from_triplets(
        q,
        3,
        4,
        [(2, 2, 5.0), (0, 3, 2.0), (2, 1, 3.0), (0, 0, 1.0), (2, 2, -5.0)]
            .map(|(i, j, value)| (i, j, number(value))),
    )?;
    let by_rows = Csr::from_csr(
        q,
        3,
        4,
        &[0, 2, 2, 5],
        &[3, 0, 1, 2, 1],
        &values::<T, 5>([2.0, 1.0, 1.0, 0.0, 2.0]),
    )?;
    let by_columns = Csr::from_csc(
        q,
        3,
        4,
        &[0_u64, 1, 2, 3, 4],
        &[0, 2, 2, 0],
        &Vector::from_view(q, &values::<T, 4>([1.0, 3.0, 0.0, 2.0]))?,
    )?;
    for a in [&by_triplets, &by_rows, &by_columns, &by_rows.try_clone()?.with_wide_indices()?] {
        require!(
            a.to_triplets()? == wanted && (a.rows(), a.cols(), a.nnz()) == (3, 4, 4),
            "{a:?} has {:?}",
            a.to_triplets()?
        );
        require!(
            a.diagonal()?.to_vec()? == values::<T, 3>([1.0, 0.0, 0.0]),
            "the diagonal is wrong"
        );
    }
    for ([rows, cols], is_wide) in cross([[0, 0], [0, 3], [4, 0], [9, 14], [30, 5]], [false, true])
    {
        let grid = scattered::<T>(t, rows, cols, 3);
        let a = compressed::<T>(q, &grid, is_wide)?;
        require!(
            Csr::from_dense(q, &upload::<T>(q, &grid)?)?.to_triplets()? == a.to_triplets()?,
            "a dense {rows}×{cols} gives other entries"
        );
        for (form, shown) in forms_of(&a, &grid) {
            let copy = form.to_csr()?;
            require!(
                grid_of(&copy.to_dense()?)?.values == shown.values,
                "a form of {a:?} has other elements"
            );
            require!(
                (copy.index_type() == ElementType::I64) == is_wide,
                "{copy:?} has indices of {}",
                copy.index_type()
            );
        }
    }

    let (two, other) = (values::<T, 2>([1.0, 2.0]), t.sibling()?);
    let refusals = [
        kind(Csr::from_triplets(q, 2, 2, [(0, 2, two[0])])),
        kind(Csr::from_triplets(q, 2, 2, [(2, 0, two[0])])),
        kind(Csr::from_csr(q, 2, 2, &[0, 1], &[0, 1], &two)),
        kind(Csr::from_csr(q, 2, 2, &[1, 1, 2], &[0, 1], &two)),
        kind(Csr::from_csr(q, 2, 2, &[0, 2, 1], &[0, 1], &two)),
        kind(Csr::from_csr(q, 2, 2, &[0, -1, 2], &[0, 1], &two)),
        kind(Csr::from_csr(q, 2, 2, &[0, 1, 2], &[0, -1], &two)),
        kind(Csr::from_csc(q, 2, 2, &[0, 1, 2], &[0, 2], &two)),
        kind(Csr::from_csr(q, 2, 2, &[0, 1, 2], &[0, 1], &two[..1])),
        kind(by_rows.with_values(Vector::from_view(q, &two)?)),
        kind(sparse::spmv(q, two[0], &by_rows, &two, two[0], &mut [two[0]; 3])),
        kind(sparse::spsv(q, Uplo::Lower, Diag::Unit, &by_rows, &[two[0]; 3], &mut [two[0]; 3])),
        kind(sparse::add(q, two[0], &by_rows, two[0], by_rows.t())),
    ];
    require!(refusals == [Some(ErrorKind::Shape); 13], "the refusals are {refusals:?}");
    let absurd = [1 << 60, usize::MAX]
        .map(|rows| kind(Csr::<T>::from_triplets(q, rows, 1, [(0, 0, two[0])])));
    require!(absurd == [Some(ErrorKind::OutOfMemory); 2], "absurd sizes give {absurd:?}");
    let foreign =
        kind(sparse::spmv(&other, two[0], &by_rows, &[two[0]; 4], two[0], &mut [two[0]; 3]));
    require!(foreign == Some(ErrorKind::WrongQueue), "another queue's matrix gives {foreign:?}");
    Ok(())
}

pub fn spmv<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let shapes = [
        [0, 3, 1, 1],
        [3, 0, 1, 2],
        [4, 4, 0, 1],
        [1, 1, 1, 1],
        [6, 9, 3, 1],
        [40, 23, 5, 6],
        [5, 7, 3, 0],
        [700, 90, 8, 1],
    ];
    for (index, [rows, cols, per_row, right_sides]) in shapes.into_iter().enumerate() {
        let grid = scattered::<T>(t, rows, cols, per_row);
        for is_wide in [false, true] {
            let a = compressed::<T>(t.q, &grid, is_wide)?;
            for ((form, shown), (alpha, beta)) in
                forms_of(&a, &grid).into_iter().cycle().skip(index).zip(t.factors::<T>(0))
            {
                let x = t.random::<T>(shown.cols, right_sides).poisoned_if(alpha == ZERO);
                let y = t.random::<T>(shown.rows, right_sides).poisoned_if(beta == ZERO);
                let [factor, of_output] = [alpha, beta].map(T::narrow);
                t.sweep(
                    format!("{form:?}, {right_sides} columns, {alpha} and {beta}, wide: {is_wide}"),
                    1000,
                    [input::<T>(&x), output::<T>(&y)],
                    |q, [x, y]| match right_sides {
                        1 => sparse::spmv(q, factor, form, x.vec(), of_output, y.vec_mut()),
                        _ => sparse::spmm(q, factor, form, x.mat(), of_output, y.mat_mut()),
                    },
                    |(), [_, found]| is_product::<T>(found, [alpha, beta], [&shown, &x, &y]),
                )?;
            }
        }
    }
    Ok(())
}

/// Rows of every length, up to several of a GPU's tiles, and long runs of empty ones. A NaN stays in its own rows, and the
/// bits repeat.
pub fn skewed_rows<T: Field>(t: &mut Trial<'_>) -> Outcome {
    const N: usize = 9000;
    let length = |i: usize| match i {
        2000..6500 => 0,
        _ if i % 1500 == 7 || i == 8 => N - i / 3,
        _ => 2100 / (1 + i * 7919 % 997),
    };
    let triplets = Vec::from_iter(
        (0..N).flat_map(|i| (0..length(i)).map(move |k| (i, (i + 7 * k) % N, 1 + (i + k) % 5))),
    );
    let x = |j: usize, column: usize| {
        if j == 1234 && column == 1 { f64::NAN } else { (j % 9) as f64 - 4.0 }
    };
    for is_wide in [false, true] {
        let q = t.q;
        let a = Csr::from_triplets(
            q,
            N,
            N,
            triplets.iter().map(|&(i, j, value)| (i, j, T::narrow((value as f64).into()))),
        )?;
        let a = if is_wide { a.with_wide_indices()? } else { a };
        for (form, is_transposed) in [((&a).into(), false), (a.t(), true)] {
            // Small integers make every order of summation exact.
            let mut wanted = vec![3.0; 2 * N];
            for (&(i, j, value), column) in cross(&triplets, 0..2) {
                let (i, j) = if is_transposed { (j, i) } else { (i, j) };
                wanted[i + column * N] += 2.0 * value as f64 * x(j, column);
            }
            let (given, mut y) = (
                Matrix::from_fn(q, N, 2, |j, column| T::narrow(x(j, column).into()))?,
                Matrix::full(q, N, 2, T::one())?,
            );
            sparse::spmm(q, T::narrow(2.0.into()), form, &given, T::narrow(3.0.into()), &mut y)?;
            let wrong = grid_of(&y)?.values.iter().zip(&wanted).position(|(found, &wanted)| {
                *found != wanted.into() && !(found.is_nan() && wanted.is_nan())
            });
            require!(wrong.is_none(), "element {wrong:?} of {form:?} is wrong");

            let (x, mut y) = (upload::<T>(q, &t.random::<T>(N, 1))?, Matrix::zeros(q, N, 1)?);
            let mut product =
                || sparse::spmm(q, T::one(), form, &x, T::zero(), &mut y).and_then(|()| y.to_vec());
            let first = product()?;
            require!(
                (0..3).all(|_| product().is_ok_and(|again| again == first)),
                "the bits of {form:?} do not repeat"
            );
        }
    }
    Ok(())
}

/// A square matrix with a strong diagonal.
fn dominant<T: Field>(t: &mut Trial<'_>, n: usize) -> Grid {
    let turn = t.scalar::<T>();
    scattered::<T>(t, n, n, 4)
        .map(|i, j, value| if i == j { value + 8.0 * turn } else { value })
        .rounded::<T>()
}

pub fn spsv<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for (index, [n, right_sides]) in
        [[0, 1], [1, 1], [12, 1], [75, 3], [4, 0]].into_iter().enumerate()
    {
        let grid = dominant::<T>(t, n).scaled(0.25.into());
        let a = compressed::<T>(t.q, &grid, index % 2 == 1)?;
        for (form, shown) in forms_of(&a, &grid) {
            for (uplo, diag) in cross(UPLOS, [Diag::NonUnit, Diag::Unit]) {
                let (b, triangle) = (t.random::<T>(n, right_sides), shown.triangle(uplo, diag));
                t.sweep(
                    format!("{uplo:?} {diag:?} of {form:?}"),
                    crate::trial::ONCE,
                    [input::<T>(&b), output::<T>(&b.poisoned_if(true))],
                    |q, [b, x]| match right_sides {
                        1 => sparse::spsv(q, uplo, diag, form, b.vec(), x.vec_mut()),
                        _ => sparse::spsm(q, uplo, diag, form, b.mat(), x.mat_mut()),
                    },
                    |(), [_, x]| is_product::<T>(&b, [ONE, ZERO], [&triangle, x, x]),
                )?;
            }
        }
    }
    let (q, mut x) = (t.q, [T::one(); 2]);
    let gap = Csr::from_triplets(
        q,
        2,
        2,
        [(0, 0, T::one()), (1, 0, T::one()), (0, 1, T::narrow(POISON))],
    )?;
    let refusal = kind(sparse::spsv(q, Uplo::Lower, Diag::NonUnit, &gap, &[T::one(); 2], &mut x));
    require!(
        matches!(refusal, Some(ErrorKind::Singular { index: 1, .. })),
        "a missing diagonal gives {refusal:?}"
    );
    sparse::spsv(q, Uplo::Lower, Diag::Unit, &gap, &[T::one(); 2], &mut x)?;
    require!(x == [T::one(), T::zero()], "a unit diagonal gives {x:?}");
    Ok(())
}

/// Whatever a library has learned of a matrix, it sees new values.
pub fn changed_values<T: Field>(t: &mut Trial<'_>) -> Outcome {
    const N: usize = 60;
    let (q, mut grid, x) = (t.q, dominant::<T>(t, N), t.random::<T>(N, 1));
    let (mut a, given, mut y) =
        (compressed::<T>(q, &grid, false)?, upload::<T>(q, &x)?, Matrix::zeros(q, N, 1)?);
    for _ in 0..3 {
        for (form, shown) in forms_of(&a, &grid) {
            sparse::spmm(q, T::one(), form, &given, T::zero(), &mut y)?;
            is_product::<T>(&grid_of(&y)?, [ONE, ZERO], [&shown, &x, &x])?;
            sparse::spsm(q, Uplo::Upper, Diag::NonUnit, form, &given, &mut y)?;
            is_product::<T>(
                &x,
                [ONE, ZERO],
                [&shown.triangle(Uplo::Upper, Diag::NonUnit), &grid_of(&y)?, &x],
            )?;
        }
        blas::scal(q, T::narrow((-2.0).into()), a.values_mut())?;
        grid = grid.scaled((-2.0).into());
    }
    Ok(())
}

pub fn add<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for [rows, cols, per_row] in [[0, 2, 1], [5, 5, 0], [13, 8, 3], [40, 41, 9]] {
        let (q, left, right) =
            (t.q, scattered::<T>(t, rows, cols, per_row), scattered::<T>(t, cols, rows, 2));
        let (a, b, [alpha, beta]) = (
            compressed::<T>(q, &left, false)?,
            compressed::<T>(q, &right, rows == 13)?,
            [(); 2].map(|()| t.scalar::<T>()),
        );
        let (sum, right) =
            (sparse::add(q, T::narrow(alpha), &a, T::narrow(beta), b.h())?, right.h());
        let entries = left
            .values
            .iter()
            .zip(&right.values)
            .filter(|&(&a, &b)| a != ZERO || b != ZERO)
            .count();
        require!(
            sum.nnz() == entries && sum.index_type() == b.index_type(),
            "the sum is {sum:?}, and has {entries} places"
        );
        let identity = Grid::from_fn(cols, cols, |i, j| f64::from(i == j).into());
        is_product::<T>(&grid_of(&sum.to_dense()?)?, [alpha, beta], [&left, &identity, &right])?;
    }
    Ok(())
}

pub fn multiply<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for [rows, inner, cols] in [[0, 2, 3], [2, 0, 3], [13, 8, 10], [60, 45, 70]] {
        let (q, left, right) =
            (t.q, scattered::<T>(t, inner, rows, 4), scattered::<T>(t, inner, cols, 3));
        let product = sparse::multiply(
            q,
            compressed::<T>(q, &left, rows == 13)?.h(),
            &compressed::<T>(q, &right, false)?,
        )?;
        let (found, left) = (grid_of(&product.to_dense()?)?, left.h());
        require!((found.rows, found.cols) == (rows, cols), "the product is {product:?}");
        require!(
            product.nnz() == found.values.iter().filter(|&&value| value != ZERO).count(),
            "{product:?} stores zeros"
        );
        is_product::<T>(&found, [ONE, ZERO], [&left, &right, &found])?;
    }
    Ok(())
}

/// The five-point Laplacian on a square, held at its edges or `is_free`. A complex one has a magnetic field's phases.
fn laplacian<T: Field>(side: usize, is_free: bool) -> Grid {
    let are_neighbours =
        |i: usize, j: usize| (i % side).abs_diff(j % side) + (i / side).abs_diff(j / side) == 1;
    let phase = |i: usize| if T::TYPE.is_complex() { c64::I.powu(i as u32 % 4) } else { ONE };
    let degree = |i| {
        if is_free {
            (0..side * side).filter(|&j| are_neighbours(i, j)).count() as f64
        } else {
            4.0
        }
    };
    Grid::from_fn(side * side, side * side, |i, j| match i == j {
        true => degree(i).into(),
        false => -phase(i) * phase(j).conj() * f64::from(are_neighbours(i, j)),
    })
}
