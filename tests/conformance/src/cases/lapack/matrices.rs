//! Matrices that are hard in one way each, and the bounds that their factors are held to.

use crate::cases::prelude::*;
use crate::grid::in_triangle;
use mathmux::{MatRef, Matrix, Queue, Vector};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Random,
    /// Singular values that fall evenly in the exponent, to a hundred times the type's epsilon.
    IllConditioned,
    /// A third of the singular values are about 1, and the others zero.
    RankDeficient,
    /// Three clusters, each a few units in the last place wide.
    Clustered,
    Huge,
    Tiny,
    Zero,
    /// As near to overflow as leaves room for the norm of a small matrix.
    Vast,
    /// Rows and columns that shrink until their squares underflow.
    Graded,
    /// The same, from the last row and column to the first.
    GradedUpward,
    /// Two thirds of the elements are zero, and so are some rows and columns of a small matrix.
    Sparse,
    /// The identity with its columns reversed: a zero diagonal, and exactly repeated values.
    Exchange,
    /// Rank one, with no rounding in the data.
    Ones,
    /// Wilkinson's tridiagonal matrix, whose large eigenvalues come in close pairs.
    Wilkinson,
}

/// What one batch mixes, so that the matrices that share a vector or a tile take different paths.
pub const EVERY_KIND: [Kind; 15] = {
    use Kind::*;
    [
        Random,
        Random,
        Huge,
        Tiny,
        Clustered,
        Zero,
        Graded,
        RankDeficient,
        Sparse,
        Ones,
        IllConditioned,
        Exchange,
        Vast,
        GradedUpward,
        Wilkinson,
    ]
};

/// A problem. The routine is given `a` times `scale`, which is a power of two.
pub struct Problem {
    pub a: Grid,
    pub scale: f64,
    pub kind: Kind,
    pub label: String,
    /// For [`Trial::sweep`].
    pub work: usize,
}

impl Problem {
    pub fn given(&self) -> Grid {
        self.a.scaled(self.scale.into())
    }

    /// A result that grows with the matrix, at the size of `a`.
    pub fn unscaled(&self, result: &Grid) -> Grid {
        result.scaled(self.scale.recip().into())
    }

    pub fn is_singular(&self) -> bool {
        matches!(self.kind, Kind::RankDeficient | Kind::Zero)
    }
}

/// What a routine takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Rectangular,
    Square,
    Hermitian,
    Definite,
}

/// Random matrices of every shape, and then the hard ones.
pub fn problems<T: Field>(t: &mut Trial<'_>, family: Family) -> Vec<Problem> {
    use Kind::*;
    let is_full = t.effort == Effort::Full;
    let (mut shapes, hard) = match family {
        Family::Rectangular => {
            let small = [[0, 0], [0, 3], [3, 0], [1, 1], [1, 4], [4, 1], [3, 3], [6, 4], [4, 7]];
            ([&small[..], &[[70, 21], [33, 50], [140, 131]]].concat(), [[60, 50], [3, 4]])
        }
        _ => ([0, 1, 2, 5, 33, 140].map(|n| [n, n]).to_vec(), [[52, 52], [4, 4]]),
    };
    shapes.extend(is_full.then_some(if family == Family::Rectangular {
        [530, 400]
    } else {
        [523, 523]
    }));
    let hard = cross(hard, [IllConditioned, RankDeficient, Clustered, Huge, Tiny, Zero]);
    let all = shapes.into_iter().map(|shape| (shape, Random)).chain(hard);
    let all = all.map(|(shape, kind)| problem::<T>(t, family, shape, kind));
    all.filter(|problem| family != Family::Definite || !problem.is_singular()).collect()
}

pub fn problem<T: Field>(
    t: &mut Trial<'_>,
    family: Family,
    [m, n]: [usize; 2],
    kind: Kind,
) -> Problem {
    let k = m.min(n);
    let value = |i: usize| match kind {
        Kind::IllConditioned => (100.0 * T::EPSILON).powf(i as f64 / (k.max(2) - 1) as f64),
        Kind::RankDeficient => f64::from(i <= k / 3) * (1.0 + i as f64 / k as f64),
        Kind::Clustered => [1.0, 1.5, 0.25][i % 3] * (1.0 + (i % 4) as f64 * T::EPSILON),
        _ => 0.0,
    };
    let grade = |step: usize| {
        2_f64.powi(
            -((by_precision::<T, _>(70, 550) * step / (m + n).saturating_sub(2).max(1)) as i32),
        )
    };
    let exact =
        |element: &dyn Fn(usize, usize) -> f64| Grid::from_fn(m, n, |i, j| element(i, j).into());
    let a = match (kind, family) {
        (Kind::Random | Kind::Huge | Kind::Tiny, Family::Definite) => {
            t.random::<T>(n, n).dominant::<T>()
        }
        (Kind::Random | Kind::Huge | Kind::Tiny | Kind::Vast, _) => t.random::<T>(m, n),
        (Kind::Graded, _) => t.random::<T>(m, n).map(|i, j, value| value * grade(i + j)),
        (Kind::GradedUpward, _) => {
            t.random::<T>(m, n).map(|i, j, value| value * grade(m + n - 2 - i - j))
        }
        (Kind::Sparse, _) => {
            t.random::<T>(m, n).map(|_, _, value| if value.re.abs() > 0.67 { value } else { ZERO })
        }
        (Kind::Exchange, _) => exact(&|i, j| f64::from(i + j + 1 == n)),
        (Kind::Ones, _) => exact(&|_, _| 1.0),
        (Kind::Wilkinson, _) => exact(&|i, j| match i.abs_diff(j) {
            0 => (i as f64 - (k - 1) as f64 / 2.0).abs(),
            apart => f64::from(apart == 1),
        }),
        _ => {
            let sign =
                |i: usize| if family == Family::Hermitian && i % 2 == 1 { -1.0 } else { 1.0 };
            let middle =
                Grid::from_fn(m, n, |i, j| (f64::from(i == j) * sign(i) * value(i)).into());
            let left = unitary::<T>(t, m);
            let right = if matches!(family, Family::Hermitian | Family::Definite) {
                left.clone()
            } else {
                unitary::<T>(t, n)
            };
            left.times(&middle).times(&right.h())
        }
    };
    let a = if matches!(family, Family::Hermitian | Family::Definite) { a.hermitian() } else { a }
        .rounded::<T>();
    let scale = 2_f64.powi(match kind {
        Kind::Huge => by_precision::<T, _>(104, 980),
        Kind::Tiny => by_precision::<T, _>(-104, -980),
        Kind::Vast => by_precision::<T, _>(121, 1017),
        _ => 0,
    });
    // Small random matrices try every layout. For the others, one is enough.
    let work = if kind == Kind::Random && m * n <= 4000 { 12 * m * n } else { crate::trial::ONCE };
    // What is tiny may lose digits.
    let a = a.scaled(scale.into()).rounded::<T>().scaled(scale.recip().into());
    Problem { a, scale, kind, label: format!("{m}×{n}, {kind:?}"), work }
}

/// A batch that takes these kinds in turn.
pub fn mixture<T: Field>(
    t: &mut Trial<'_>,
    family: Family,
    [m, n, count]: [usize; 3],
    kinds: &[Kind],
) -> Vec<Problem> {
    kinds.iter().cycle().take(count).map(|&kind| problem::<T>(t, family, [m, n], kind)).collect()
}

/// Checks each problem of a batch but the `spoiled` ones, and names the one that fails.
pub fn check_each(
    all: &[Problem],
    spoiled: &[usize],
    check: impl Fn(usize, &Problem) -> Outcome,
) -> Outcome {
    all.iter().enumerate().filter(|(k, _)| !spoiled.contains(k)).try_for_each(|(k, p)| {
        check(k, p).map_err(|stop| match stop {
            Stop::Failed(why) => Stop::Failed(format!("matrix {k} ({:?}): {why}", p.kind)),
            skipped => skipped,
        })
    })
}

/// A reflector's vector and its `tau`.
pub type Reflector = (Vec<c64>, c64);

/// The product of the reflectors `I − tau·v·vᴴ`, in order.
pub fn product_of(order: usize, reflectors: impl DoubleEndedIterator<Item = Reflector>) -> Grid {
    let mut q = identity(order);
    for (v, tau) in reflectors.rev() {
        for column in q.values.chunks_mut(order) {
            let sum = tau * v.iter().zip(&*column).map(|(v, x)| v.conj() * x).sum::<c64>();
            column.iter_mut().zip(&v).for_each(|(x, v)| *x -= v * sum);
        }
    }
    q
}

/// A `tau` that makes the reflector of this vector unitary.
pub fn unitary_tau<T: Field>(v: &[c64]) -> c64 {
    let angle: f64 = if T::TYPE.is_complex() { 0.6 } else { 0.0 };
    c64::from_polar(2.0 * angle.cos() / v.iter().map(c64::norm_sqr).sum::<f64>(), angle)
}

fn unitary<T: Field>(t: &mut Trial<'_>, n: usize) -> Grid {
    let vectors: Vec<_> = (0..n).map(|_| t.random::<T>(n, 1).values).collect();
    product_of(n, vectors.into_iter().map(|v| (v.clone(), unitary_tau::<T>(&v))))
}

pub fn identity(n: usize) -> Grid {
    Grid::from_fn(n, n, |i, j| f64::from(i == j).into())
}

/// The `rows × cols` matrix with these values on its diagonal.
pub fn diagonal(rows: usize, cols: usize, values: &Grid) -> Grid {
    Grid::from_fn(rows, cols, |i, j| if i == j { values.values[i] } else { ZERO })
}

/// A Gaussian kernel on evenly spaced points, whose singular values fall fast.
pub fn kernel(n: usize, width: f64) -> Grid {
    Grid::from_fn(n, n, |i, j| (-((i as f64 - j as f64) / width).powi(2)).exp().into())
}

pub fn hilbert(n: usize) -> Grid {
    Grid::from_fn(n, n, |i, j| (1.0 / (i + j + 1) as f64).into())
}

/// The value for single precision, or the one for double.
pub fn by_precision<T: Number, V>(single: V, double: V) -> V {
    if T::EPSILON > 1e-10 { single } else { double }
}

/// Holds each element to a relative error. One that should be zero is held to that of the largest.
pub fn each_within(what: &str, got: &Grid, want: &Grid, error: f64) -> Outcome {
    require!((got.rows, got.cols) == (want.rows, want.cols), "{what} has another shape");
    let largest = want.values.iter().map(|value| value.norm()).fold(0.0, f64::max);
    for (at, (got, want)) in got.values.iter().zip(&want.values).enumerate() {
        let size = if *want == ZERO { largest } else { want.norm() };
        require!(
            (got - want).norm() <= error * size,
            "element {at} of {what} is {got:e}, not {want:e}"
        );
    }
    Ok(())
}

pub fn blank(rows: usize, cols: usize) -> Grid {
    Grid::full(rows, cols, POISON)
}

/// Holds a difference to `(16 + 2n)·ε·size` in the Frobenius norm, for matrices of up to `n` rows
/// or columns. LAPACK's own tests allow `30·n·ε`.
pub fn close<T: Number>(what: &str, got: &Grid, want: &Grid, n: usize, size: f64) -> Outcome {
    require!(
        (got.rows, got.cols) == (want.rows, want.cols),
        "{what} has the shape {}×{}",
        got.rows,
        got.cols
    );
    let error = want.map(|i, j, want| got[(i, j)] - want).norm();
    let bound = (16.0 + 2.0 * n as f64) * T::EPSILON * size;
    require!(error <= bound, "{what} is off by {error:.2e}, and may be by {bound:.2e}");
    Ok(())
}

/// [`close`], relative to what is wanted.
pub fn matches<T: Number>(what: &str, got: &Grid, want: &Grid) -> Outcome {
    close::<T>(what, got, want, want.rows.max(want.cols), want.norm())
}

pub fn orthonormal<T: Number>(what: &str, q: &Grid) -> Outcome {
    close::<T>(what, &q.h().times(q), &identity(q.cols), q.rows, (q.cols as f64).sqrt())
}

/// Checks `a·x = b` by backward error.
pub fn solves<T: Number>(a: &Grid, x: &Grid, b: &Grid) -> Outcome {
    require!(x.values.iter().all(|value| value.is_finite()), "the solution is not finite");
    close::<T>("A·X", &a.times(x), b, a.rows.max(a.cols), a.norm() * x.norm())
}

/// Checks that `x` is an inverse from one side, which is all that any method promises.
pub fn inverts<T: Number>(a: &Grid, x: &Grid) -> Outcome {
    solves::<T>(a, x, &identity(a.rows)).or_else(|_| solves::<T>(&a.t(), &x.t(), &identity(a.rows)))
}

/// Checks that the triangle that was not named holds what [`Grid::with_unnamed`] put there.
pub fn keeps_other_triangle(uplo: Uplo, result: &Grid) -> Outcome {
    let outside =
        |grid: &Grid| grid.map(|i, j, value| if in_triangle(uplo, i, j) { ZERO } else { value });
    require!(
        outside(result) == outside(&result.with_unnamed(uplo)),
        "the other triangle was written"
    );
    Ok(())
}

/// The Hermitian matrix of one triangle.
pub fn mirrored(uplo: Uplo, a: &Grid) -> Grid {
    if uplo == Uplo::Lower { a.hermitian() } else { a.h().hermitian() }
}

/// Both triangles for a random matrix, and by turns for the others.
pub fn with_triangles(problems: &[Problem]) -> impl Iterator<Item = (&Problem, Uplo)> {
    let all = problems
        .iter()
        .enumerate()
        .flat_map(|(at, problem)| [0, 1].map(|which| (at, problem, which)));
    all.filter(|&(at, problem, which)| problem.kind == Kind::Random || at % 2 == which)
        .map(|(_, problem, which)| (problem, UPLOS[which]))
}

pub fn upload<T: Number>(q: &Queue, grid: &Grid) -> mathmux::Result<Matrix<T>> {
    Matrix::from_fn(q, grid.rows, grid.cols, |i, j| T::narrow(grid[(i, j)]))
}

pub fn download<'a, T: Number>(
    q: &Queue,
    matrix: impl Into<MatRef<'a, T>>,
) -> mathmux::Result<Grid> {
    let matrix = Matrix::from_view(q, matrix)?;
    Ok(Grid {
        rows: matrix.rows(),
        cols: matrix.cols(),
        values: matrix.to_vec()?.into_iter().map(T::widen).collect(),
    })
}

pub fn zeros<T: Number>(q: &Queue, len: usize) -> mathmux::Result<Vector<T>> {
    Vector::zeros(q, len)
}
