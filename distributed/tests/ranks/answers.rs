//! Results, held to mathmux's on one node. Every rank has the whole of each small matrix, and checks its own share.

use mathmux::linalg::Norm;
use mathmux::{Diag, ErrorKind, Matrix, Queue, Real, Result, Scalar, Side, Uplo, c32, c64, rng};
use mathmux_api::factors::{narrow, widen};
use mathmux_distributed::{DistMatrix, Grid, blas, linalg};
use num_traits::Float;

/// The references are computed in this, whatever the type under test.
type Whole = Matrix<c64>;

pub fn all() -> Result<()> {
    let (q, world) = (Queue::open("native")?, Grid::world()?);
    q.set_threads(1)?;
    let size = world.size();
    // With the default block, one rank owns everything.
    let mut grids =
        vec![world.with_block(4)?, world.with_shape(size, 1)?.with_block(7)?, world.clone()];
    grids.extend((size > 2).then(|| world.with_shape(1, size)?.with_block(1)).transpose()?);
    for (index, grid) in grids.iter().enumerate() {
        let other = &grids[(index + 1) % grids.len()];
        fills(&q, grid)?;
        Case::<f64>::new(&q, grid).all(other)?;
        Case::<c32>::new(&q, grid).all(other)?;
        if index == 0 {
            Case::<f32>::new(&q, grid).all(other)?;
            Case::<c64>::new(&q, grid).all(other)?;
        }
    }
    Ok(())
}

/// Each of this rank's elements, with its place in the whole matrix.
fn share<T: Scalar>(a: &DistMatrix<T>) -> Result<Vec<(usize, usize, T)>> {
    let places = a.global_cols().flat_map(|j| a.global_rows().map(move |i| (i, j)));
    Ok(places.zip(a.local().to_vec()?).map(|((i, j), value)| (i, j, value)).collect())
}

fn fills(q: &Queue, grid: &Grid) -> Result<()> {
    fn same_bits<T: Scalar, E>(
        q: &Queue,
        grid: &Grid,
        mut engine: E,
        distribution: &impl rng::Distribution<T>,
    ) -> Result<()>
    where
        E: mathmux_distributed::SkipAhead + PartialEq,
    {
        let (mut alone, mut whole, mut a) =
            (engine.clone(), Matrix::zeros(q, 23, 17)?, DistMatrix::zeros(grid, 23, 17)?);
        rng::fill(q, &mut alone, distribution, &mut whole)?;
        a.fill(q, &mut engine, distribution)?;
        let whole = whole.to_vec()?;
        assert!(
            engine == alone && share(&a)?.iter().all(|&(i, j, value)| value == whole[i + 23 * j]),
            "{a:?}"
        );
        Ok(())
    }
    same_bits::<f64, _>(q, grid, rng::Philox4x32::new(3), &rng::Normal::new(0.0, 1.0)?)?;
    same_bits::<f32, _>(q, grid, rng::Philox4x32::new(4), &rng::Gamma::new(0.5, 2.0)?)?;
    same_bits::<c32, _>(q, grid, rng::Mrg32k3a::new(5), &rng::Normal::new(0.0, 1.0)?)
}

struct Case<'a, T> {
    q: &'a Queue,
    grid: &'a Grid,
    one: T,
    epsilon: f64,
}

impl<'a, T: Scalar> Case<'a, T> {
    fn new(q: &'a Queue, grid: &'a Grid) -> Self {
        Case { q, grid, one: T::one(), epsilon: T::Real::epsilon().into() }
    }

    fn all(&self, other: &Grid) -> Result<()> {
        let degenerate = [[0, 0], [0, 3], [3, 0], [1, 1], [1, 2], [2, 1], [1, 9]];
        for [m, n] in degenerate.into_iter().chain([[2, 2], [19, 19], [37, 5], [6, 22]]) {
            self.transfers(m, n, other)?;
            self.products(m, n)?;
            self.least_squares(m, n)?;
            self.singular_values(m, n, 1.0)?;
            self.norms(m, n, 1.0)?;
            if m == n {
                self.solves(n)?;
                self.eigenvalues(n, 1.0)?;
            }
        }
        let extreme = T::Real::max_value().into() / 256.0;
        for scale in [0.0, extreme, 1024.0 * T::Real::min_positive_value().into()] {
            self.singular_values(11, 9, scale)?;
            self.eigenvalues(10, scale)?;
            self.norms(11, 9, scale)?;
        }
        self.clusters()?;
        self.weak_links()?;
        self.units()?;
        self.patterns_in_units()?;
        self.growth(60, 1.0)?;
        // Here `U` grows past all digits of `f32`, and is still smaller than `L`.
        self.growth(30, 2_f64.powi(-30))?;
        self.singular()
    }

    /// Values that `T` holds exactly, whose parts are between −1 and 1 before `shape` changes them.
    fn matrix(
        &self,
        rows: usize,
        cols: usize,
        shape: impl Fn(usize, usize, c64) -> c64,
    ) -> Result<(Whole, DistMatrix<T>)> {
        let mut parts = vec![0.0; 2 * rows * cols];
        rng::fill(
            self.q,
            &mut rng::Philox4x32::new((100 * rows + cols) as u64),
            &rng::Uniform::new(-1.0, 1.0)?,
            &mut parts,
        )?;
        let drawn = |at: usize| widen(narrow::<T>(c64::new(parts[2 * at], parts[2 * at + 1])));
        let element = |i: usize, j: usize| narrow::<T>(shape(i, j, drawn(i + rows * j)));
        Ok((
            Matrix::from_fn(self.q, rows, cols, |i, j| widen(element(i, j)))?,
            DistMatrix::from_fn(self.grid, rows, cols, element)?,
        ))
    }

    fn random(&self, rows: usize, cols: usize) -> Result<(Whole, DistMatrix<T>)> {
        self.matrix(rows, cols, |_, _, value| value)
    }

    /// Its condition number is below 10.
    fn regular(&self, rows: usize, cols: usize) -> Result<(Whole, DistMatrix<T>)> {
        self.matrix(rows, cols, |i, j, value| if i == j { value + 8.0 } else { value })
    }

    /// Every element is within `8·(m + n)·ε` of the largest, or of 1.
    #[track_caller]
    fn near(&self, found: &DistMatrix<T>, wanted: &Whole) -> Result<()> {
        let (rows, cols, values) = (wanted.rows(), wanted.cols(), wanted.to_vec()?);
        assert_eq!((found.rows(), found.cols()), (rows, cols));
        let bound = 8.0
            * (rows + cols) as f64
            * self.epsilon
            * values.iter().map(|value| value.norm()).fold(1.0, f64::max);
        for (i, j, value) in share(found)? {
            let wanted = values[i + rows * j];
            assert!(
                (widen(value) - wanted).norm() <= bound,
                "({i}, {j}) of {found:?} is {value:e}, and not {wanted:e}, in {}",
                T::TYPE
            );
        }
        Ok(())
    }

    #[track_caller]
    fn near_values(&self, found: &[T::Real], wanted: &[f64]) {
        let bound =
            64.0 * self.epsilon * wanted.iter().fold(0.0, |most: f64, value| most.max(value.abs()));
        let is_near = |(&found, wanted): (&T::Real, &f64)| (found.into() - wanted).abs() <= bound;
        assert!(
            found.len() == wanted.len() && found.iter().zip(wanted).all(is_near),
            "{found:?} and {wanted:?} on {:?}",
            self.grid
        );
    }

    fn product<'b>(
        &self,
        a: impl Into<mathmux_distributed::DistRef<'b, T>>,
        b: impl Into<mathmux_distributed::DistRef<'b, T>>,
    ) -> Result<DistMatrix<T>> {
        let (a, b) = (a.into(), b.into());
        let mut c =
            DistMatrix::from_fn(
                self.grid,
                a.rows(),
                b.cols(),
                |_, _| T::from_real(T::Real::nan()),
            )?;
        blas::gemm(self.one, a, b, T::zero(), &mut c).map(|()| c)
    }

    fn diagonal(&self, values: &[T::Real], scale: f64) -> Result<DistMatrix<T>> {
        let element = |i: usize, j| {
            if i == j && scale > 0.0 {
                T::from_real(Real::nearest(values[i].into() / scale))
            } else {
                T::zero()
            }
        };
        DistMatrix::from_fn(self.grid, values.len(), values.len(), element)
    }

    fn transfers(&self, m: usize, n: usize, other: &Grid) -> Result<()> {
        let ((whole, a), root) = (self.random(m, n)?, self.grid.size() - 1);
        let moved = a.redistribute(other)?;
        assert_eq!(moved.grid(), other);
        let (gathered, wanted) = (
            moved.gather(self.q, root)?,
            Vec::from_iter(whole.to_vec()?.into_iter().map(narrow::<T>)),
        );
        assert_eq!(
            gathered.as_ref().map(Matrix::to_vec).transpose()?,
            (self.grid.rank() == root).then_some(wanted)
        );
        let mut scattered = DistMatrix::scatter(self.grid, root, gathered.as_ref().map(Matrix::t))?;
        assert_eq!(share(&scattered)?, share(&a.t().to_matrix()?)?);
        mathmux::copy(self.q, a.h().to_matrix()?.local(), scattered.local_mut())?;
        self.near(&scattered, &Matrix::from_view(self.q, whole.h())?)
    }

    fn products(&self, m: usize, n: usize) -> Result<()> {
        let (q, alpha, beta) =
            (self.q, narrow::<T>(c64::new(0.5, -2.0)), narrow::<T>(c64::new(-1.0, 0.25)));
        let ((a, on_a), (b, on_b), (mut c, mut on_c)) =
            (self.random(n, m)?, self.random(9, n)?, self.random(m, 9)?);
        mathmux::blas::gemm(q, widen(alpha), a.h(), b.t(), widen(beta), &mut c)?;
        blas::gemm(alpha, on_a.h(), on_b.t(), beta, &mut on_c)?;
        self.near(&on_c, &c)?;
        for (side, uplo, diag) in
            [(Side::Left, Uplo::Lower, Diag::NonUnit), (Side::Right, Uplo::Upper, Diag::Unit)]
        {
            let order = if side == Side::Left { m } else { n };
            let (a, on_a) =
                self.matrix(
                    order,
                    order,
                    |i, j, value| if i == j { value + 2.0 } else { value / 8.0 },
                )?;
            for (a, on_a) in [((&a).into(), (&on_a).into()), (a.h(), on_a.h())] {
                let (mut b, mut on_b) = self.random(m, n)?;
                mathmux::blas::trsm(q, side, uplo, diag, widen(alpha), a, &mut b)?;
                blas::trsm(side, uplo, diag, alpha, on_a, &mut on_b)?;
                self.near(&on_b, &b)?;
            }
        }
        Ok(())
    }

    fn solves(&self, n: usize) -> Result<()> {
        // The strong elements are off the diagonal, so rows have to change ranks.
        let (a, on_a) =
            self.matrix(n, n, |i, j, value| if (i + 5) % n == j { value + 8.0 } else { value })?;
        let (lu, q) = (linalg::Lu::new(on_a.t())?, self.q);
        for right_sides in [0, 1, 10] {
            let (b, on_b) = self.random(n, right_sides)?;
            self.near(&linalg::solve(&on_a, &on_b)?, &mathmux::linalg::solve(q, &a, &b)?)?;
            self.near(&lu.solve(&on_b)?, &mathmux::linalg::solve(q, a.t(), &b)?)?;
        }
        self.near(&lu.inverse()?, &mathmux::linalg::inv(q, a.t())?)?;
        self.same_determinant(&lu, &a)?;
        let ratio = lu.rcond()?.into() / mathmux::linalg::Lu::new(q, a.t())?.rcond()?;
        assert!((0.5..2.0).contains(&ratio), "the condition estimates differ by {ratio}");

        let (b, on_b) = self.random(n, 3)?;
        for uplo in [Uplo::Lower, Uplo::Upper] {
            let (a, on_a) = self.matrix(n, n, |i, j, value| match i == j {
                true => value + 16.0,
                false if (i > j) == (uplo == Uplo::Lower) => value,
                false => f64::NAN.into(),
            })?;
            let (alone, together) =
                (mathmux::linalg::Cholesky::new(q, uplo, &a)?, linalg::Cholesky::new(uplo, &on_a)?);
            self.near(&together.l()?, &Matrix::from_view(q, alone.l())?)?;
            self.near(&together.solve(&on_b)?, &alone.solve(&b)?)?;
            self.near(&together.inverse()?, &alone.inverse()?)?;
            self.near_values(&[together.log_det()?], &[alone.log_det()?]);
            assert!((0.5..2.0).contains(&(together.rcond()?.into() / alone.rcond()?)));
        }
        Ok(())
    }

    #[track_caller]
    fn same_determinant(&self, lu: &linalg::Lu<T>, a: &Whole) -> Result<()> {
        let (found, wanted) = (lu.slogdet()?, mathmux::linalg::slogdet(self.q, a)?);
        let bound = 16.0 * a.rows() as f64 * self.epsilon;
        assert!((widen(found.sign) - wanted.sign).norm() <= bound, "{found:?} is not {wanted:?}");
        self.near_values(&[found.log_abs], &[wanted.log_abs]);
        let (value, is_in_range) = (mathmux::linalg::det(self.q, a)?, wanted.log_abs.abs() < 80.0);
        assert!(!is_in_range || (widen(lu.det()?) - value).norm() <= bound * value.norm());
        Ok(())
    }

    fn least_squares(&self, m: usize, n: usize) -> Result<()> {
        let ((a, on_a), (b, on_b)) = (self.regular(m, n)?, self.random(m, 2)?);
        let (x, qr) = (mathmux::linalg::lstsq(self.q, &a, &b)?.x, linalg::Qr::new(&on_a)?);
        self.near(&linalg::lstsq(&on_a, &on_b)?, &x)?;
        self.near(&linalg::lstsq(on_a.t().to_matrix()?.t(), &on_b)?, &x)?;
        let (q, r) = (qr.q()?, qr.r()?);
        assert!(share(&r)?.iter().all(|&(i, j, value)| i <= j || value == T::zero()));
        self.near(&self.product(&q, &r)?, &a)?;
        self.near(&self.product(q.h(), &q)?, &Matrix::identity(self.q, m.min(n))?)?;
        match qr.solve(&on_b) {
            Ok(found) => self.near(&found, &x),
            Err(error) if m < n && error.kind() == ErrorKind::Shape => Ok(()),
            Err(error) => Err(error),
        }
    }

    fn eigenvalues(&self, n: usize, scale: f64) -> Result<()> {
        let (q, (a, on_a)) = (self.q, self.matrix(n, n, |_, _, value| value * scale)?);
        for uplo in [Uplo::Lower, Uplo::Upper] {
            let (found, alone) = (linalg::eigh(uplo, &on_a)?, mathmux::linalg::eigh(q, uplo, &a)?);
            self.near_values(&found.values, &alone.values.to_vec()?);
            self.near(&self.product(found.vectors.h(), &found.vectors)?, &Matrix::identity(q, n)?)?;
            let values = Vec::from_iter(
                a.to_vec()?
                    .into_iter()
                    .map(|value| if scale > 0.0 { value / scale } else { value }),
            );
            let hermitian = Matrix::from_fn(q, n, n, |i, j| match i == j {
                true => values[i + n * j].re.into(),
                false if (i > j) == (uplo == Uplo::Lower) => values[i + n * j],
                false => values[j + n * i].conj(),
            })?;
            self.near(
                &self.product(
                    &self.product(&found.vectors, &self.diagonal(&found.values, scale)?)?,
                    found.vectors.h(),
                )?,
                &hermitian,
            )?;
        }
        Ok(())
    }

    fn singular_values(&self, m: usize, n: usize, scale: f64) -> Result<()> {
        let (q, (a, on_a)) = (self.q, self.matrix(m, n, |_, _, value| value * scale)?);
        let (found, wanted, identity) = (
            linalg::svd(&on_a)?,
            mathmux::linalg::svdvals(q, &a)?.to_vec()?,
            Matrix::identity(q, m.min(n))?,
        );
        self.near_values(&found.s, &wanted);
        self.near_values(&linalg::svdvals(on_a.h())?, &wanted);
        self.near(&self.product(found.u.h(), &found.u)?, &identity)?;
        self.near(&self.product(&found.vh, found.vh.h())?, &identity)?;
        let unscaled =
            self.matrix(m, n, |_, _, value| if scale > 0.0 { value } else { 0.0.into() })?.0;
        self.near(
            &self.product(&self.product(&found.u, &self.diagonal(&found.s, scale)?)?, &found.vh)?,
            &unscaled,
        )
    }

    fn norms(&self, m: usize, n: usize, scale: f64) -> Result<()> {
        let (a, on_a) = self.matrix(m, n, |_, _, value| value * scale)?;
        for norm in
            [Norm::Frobenius, Norm::One, Norm::Two, Norm::Infinity, Norm::Max, Norm::Nuclear]
        {
            self.near_values(
                &[linalg::norm(norm, &on_a)?],
                &[mathmux::linalg::norm(self.q, norm, &a)?],
            );
            self.near_values(
                &[linalg::norm(norm, on_a.t())?],
                &[mathmux::linalg::norm(self.q, norm, a.t())?],
            );
        }
        Ok(())
    }

    /// Repeated values, which divide and conquer deflates, and a rank of one.
    fn clusters(&self) -> Result<()> {
        const N: usize = 41;
        for (shift, coupling) in [(2.0, 1.0), (0.0, 1.0), (3.0, 0.0)] {
            let (a, on_a) =
                self.matrix(N, N, |i, j, _| (coupling + shift * f64::from(i == j)).into())?;
            let mut wanted = [shift; N];
            wanted[N - 1] += coupling * N as f64;
            let linalg::Eigh { values, vectors, .. } = linalg::eigh(Uplo::Lower, &on_a)?;
            self.near_values(&values, &wanted);
            self.near(&self.product(vectors.h(), &vectors)?, &Matrix::identity(self.q, N)?)?;
            self.near(
                &self.product(
                    &self.product(&vectors, &self.diagonal(&values, 1.0)?)?,
                    vectors.h(),
                )?,
                &a,
            )?;

            let linalg::Svd { u, s, vh, .. } = linalg::svd(&on_a)?;
            wanted.reverse();
            self.near_values(&s, &wanted);
            self.near(&self.product(u.h(), &u)?, &Matrix::identity(self.q, N)?)?;
            self.near(&self.product(&self.product(&u, &self.diagonal(&s, 1.0)?)?, &vh)?, &a)?;
        }
        Ok(())
    }

    /// A chain whose links differ by many powers of ten has nearly equal values in each half.
    fn weak_links(&self) -> Result<()> {
        const POWERS: [i32; 13] = [4, 4, 5, 5, 5, 0, 5, 0, 2, 3, 4, 4, 0];
        let link = |i: usize, j: usize| {
            if i.abs_diff(j) == 1 { 1e-3_f64.powi(POWERS[i.min(j)]) } else { 0.0 }
        };
        let n = POWERS.len() + 1;
        let vectors =
            linalg::eigh(Uplo::Lower, &self.matrix(n, n, |i, j, _| link(i, j).into())?.1)?.vectors;
        self.near(&self.product(vectors.h(), &vectors)?, &Matrix::identity(self.q, n)?)
    }

    /// Rows and columns in any units leave each unknown its digits.
    fn units(&self) -> Result<()> {
        let range = if self.epsilon > 1e-10 { 8 } else { 60 };
        let unit = |line: usize, step: usize| 2_f64.powi(((line * step % 11) as i32 - 5) * range);
        let check = |x: DistMatrix<T>, step: usize| {
            for (j, _, value) in share(&x)? {
                assert!(
                    (widen(value) * unit(j, step) - 1.0).norm() < 100.0 * self.epsilon,
                    "unknown {j} is {value:e} in {x:?}"
                );
            }
            Ok::<(), mathmux::Error>(())
        };
        for (m, steps) in [(20, [7, 0]), (20, [0, 3]), (20, [7, 3]), (20, [7, 7]), (33, [0, 3])] {
            let plain =
                |i: usize, j: usize| if i == j { 8.0 } else { ((i + j) % 5) as f64 / 4.0 - 0.375 };
            let a = self
                .matrix(m, 20, |i, j, _| {
                    (plain(i, j) * unit(i, steps[0]) * unit(j, steps[1])).into()
                })?
                .1;
            let b = self
                .matrix(m, 1, |i, _, _| {
                    ((0..20).map(|j| plain(i, j)).sum::<f64>() * unit(i, steps[0])).into()
                })?
                .1;
            check(linalg::lstsq(&a, &b)?, steps[1])?;
            check(
                if m == 20 { linalg::solve(&a, &b)? } else { linalg::Qr::new(&a)?.solve(&b)? },
                steps[1],
            )?;
            if steps[0] == steps[1] {
                check(linalg::Cholesky::new(Uplo::Upper, &a)?.solve(&b)?, steps[1])?;
            }
        }
        Ok(())
    }

    /// With zeros, the largest elements are a poor guide to the units, and only refinement gives each unknown its digits.
    fn patterns_in_units(&self) -> Result<()> {
        const N: usize = 24;
        let range = if self.epsilon > 1e-10 { 1 } else { 6 };
        let unit = |line: usize, step: usize| 2_f64.powi(((line * step % 11) as i32 - 5) * range);
        let patterns: [fn(usize, usize) -> f64; 3] = [
            |i, j| f64::from(i.abs_diff(j) == 1),
            |i, j| f64::from(i == 0 || j == 0) / 8.0,
            |i, j| f64::from((5 * i + 3 * j) % 13 == 0) / 2.0,
        ];
        for (pattern, [down, across]) in patterns.into_iter().zip([[7, 3], [2, 9], [1, 4]]) {
            let plain = |i, j, value: c64| if i == j { 4.0.into() } else { value * pattern(i, j) };
            let (a, on_a) = self
                .matrix(N, N, |i, j, value| plain(i, j, value) * unit(i, down) * unit(j, across))?;
            let (b, on_b) = self.matrix(N, 2, |i, _, value| value * unit(i, down))?;
            let (lu, wanted) =
                (linalg::Lu::new(&on_a)?, mathmux::linalg::solve(self.q, &a, &b)?.to_vec()?);
            for (i, j, value) in share(&lu.solve(&on_b)?)? {
                let error = (widen(value) - wanted[i + N * j]).norm() * unit(i, across);
                assert!(
                    error < 8.0 * self.epsilon,
                    "unknown {i} is off by {error:e} in {}",
                    T::TYPE
                );
            }
            self.same_determinant(&lu, &a)?;
        }
        Ok(())
    }

    /// Wilkinson's matrix, whose LU factors double at each step.
    fn growth(&self, n: usize, scale: f64) -> Result<()> {
        let element =
            |i: usize, j: usize| if i == j || j == n - 1 { 1.0 } else { -f64::from(i > j) };
        let (a, on_a) = self.matrix(n, n, |i, j, _| (element(i, j) * scale).into())?;
        let (b, on_b) = self.random(n, 1)?;
        self.same_determinant(&linalg::Lu::new(&on_a)?, &a)?;
        self.near(&linalg::solve(&on_a, &on_b)?, &mathmux::linalg::Qr::new(self.q, &a)?.solve(&b)?)
    }

    fn singular(&self) -> Result<()> {
        let is_singular = |outcome: Result<DistMatrix<T>>| {
            outcome.is_err_and(|error| matches!(error.kind(), ErrorKind::Singular { .. }))
        };
        let (b, values) = (self.random(14, 1)?.1, self.random(14, 14)?.0.to_vec()?);
        let dependent =
            |i: usize, j, value| if j == 9 { values[i] * 0.3 + values[i + 28] } else { value };
        let all = [
            self.matrix(14, 14, dependent)?.1,
            self.matrix(14, 14, |i, _, value| if i == 5 { 0.0.into() } else { value })?.1,
            DistMatrix::zeros(self.grid, 14, 14)?,
        ];
        for (index, a) in all.iter().enumerate() {
            let (lu, qr) = (linalg::Lu::new(a)?, linalg::Qr::new(a)?);
            let verdicts =
                [linalg::solve(a, &b), qr.solve(&b), linalg::lstsq(a, &b)].map(is_singular);
            let rconds = [lu.rcond()?, qr.rcond()?];
            assert_eq!(
                verdicts,
                [true; 3],
                "matrix {index} in {} has {rconds:?} on {:?}",
                T::TYPE,
                self.grid
            );
        }
        // The left null vector is orthogonal to a constant and to the alternating vector of LAPACK's estimate.
        let null = |i: usize| [1.0, 0.0, -2.0, 0.0, 1.0].get(i).copied().unwrap_or(0.0);
        let row = |j: usize| (0..4).map(|i| values[i + 14 * j] * -null(i)).sum();
        let hidden = self.matrix(14, 14, |i, j, value| if i == 4 { row(j) } else { value })?.1;
        assert!(is_singular(linalg::solve(&hidden, &b)));
        let twice = self.matrix(14, 3, |i, j, _| values[i + 14 * (j % 2)])?.1;
        assert!(
            is_singular(linalg::lstsq(&twice, &b))
                && is_singular(linalg::lstsq(twice.t(), &self.random(3, 1)?.1))
        );
        Ok(())
    }
}
