//! The operands of a case, and the comparison of two contenders' results.

use super::Outcome;
use super::cases::{Case, Routine::*};
use mathmux::rng::{self, Philox4x32, Uniform};
use mathmux::{Batch, BatchRef, Complex, Element, Queue, Real, Scalar, copy};

/// This many problems differ, and the rest repeat them. It is prime, so they fall on all places
/// of a kernel's tiles.
const DISTINCT: usize = 509;

/// One contender's operands. `values` are eigenvalues or singular values.
pub struct Data<T: Scalar> {
    pub a: Batch<T>,
    pub b: Batch<T>,
    pub c: Batch<T>,
    pub values: Batch<T::Real>,
    /// Whether each matrix is stored as its transpose.
    pub is_row_major: bool,
}

/// What a contender does in one sample.
pub type Run<T> = Box<dyn FnMut(&mut Data<T>) -> Outcome>;

/// Numbers with each part in (−1, 1).
fn random<T: Scalar>(engine: &mut Philox4x32, len: usize) -> Outcome<Vec<T>> {
    let parts = 1 + usize::from(T::TYPE.is_complex());
    let mut values = vec![0.0_f64; len * parts];
    rng::fill(&Queue::open("native")?, engine, &Uniform::new(-1.0, 1.0)?, &mut values)?;
    let number = |parts: &[f64]| {
        T::from_parts(Real::nearest(parts[0]), Real::nearest(parts[parts.len() - 1]))
    };
    Ok(values.chunks(parts).map(number).collect())
}

/// Makes a random matrix one that the routine can factor.
fn condition<T: Scalar>(case: &Case, a: &mut [T]) {
    let n = case.n;
    let large = T::from_real(Real::nearest(2.0 * n as f64));
    match case.routine {
        Trsm | Potrf | Potrs | Heevd => {
            for j in 0..n {
                a[j + j * n] = large + T::from_real(a[j + j * n].real());
                (0..j).for_each(|i| a[i + j * n] = a[j + i * n].conjugate());
            }
        }
        // The pivots lie in random rows, and rounding cannot change which.
        Getrf | Getrs | Getri => {
            let mut rows: Vec<usize> = (0..n).collect();
            rows.sort_by(|&i, &j| f64::total_cmp(&a[i].real().into(), &a[j].real().into()));
            rows.into_iter().enumerate().for_each(|(j, i)| a[i + j * n] += large);
        }
        _ => {}
    }
}

impl<T: Scalar> Data<T> {
    /// The inputs of a case, by columns.
    pub fn new(q: &Queue, case: &Case) -> Outcome<Data<T>> {
        let (n, count, mut engine) = (case.n, case.count, Philox4x32::new(1));
        let distinct = count.min(DISTINCT);
        let mut operand = |cols: usize, is_matrix: bool| -> Outcome<Batch<T>> {
            let mut values = random(&mut engine, distinct * n * cols)?;
            if is_matrix {
                values.chunks_mut(n * cols).for_each(|a| condition(case, a));
            }
            let mut batch = Batch::zeros(q, count, n, cols)?;
            copy(
                q,
                BatchRef::col_major(&values, distinct, n, cols)?,
                batch.slice_mut(..distinct)?,
            )?;
            for filled in
                (0..).map(|doublings| distinct << doublings).take_while(|&filled| filled < count)
            {
                let (front, back) = batch.split_at_mut(filled)?;
                let len = filled.min(back.count());
                copy(q, front.slice(..len)?, back.slice_mut(..len)?)?;
            }
            Ok(batch)
        };
        let [a, b, c] = case.columns();
        let values = if matches!(case.routine, Heevd | Gesvd) { n } else { 0 };
        Ok(Data {
            a: operand(a, true)?,
            b: operand(b, false)?,
            c: Batch::zeros(q, count, n, c)?,
            values: Batch::zeros(q, count, values, 1)?,
            is_row_major: false,
        })
    }

    /// The same inputs, in new memory of a queue's.
    pub fn copied(&self, q: &Queue, is_row_major: bool) -> Outcome<Data<T>> {
        let copy = |batch: &Batch<T>| {
            let is_turned = is_row_major && batch.rows() == batch.cols();
            let mut copy =
                Batch::from_view(batch.queue(), if is_turned { batch.t() } else { batch.into() })?;
            copy.move_to(q).map(|()| copy)
        };
        let values = Batch::zeros(q, self.values.count(), self.values.rows(), 1)?;
        Ok(Data { a: copy(&self.a)?, b: copy(&self.b)?, c: copy(&self.c)?, values, is_row_major })
    }

    /// The input that the routine overwrites.
    pub fn overwritten(&mut self, case: &Case) -> Option<&mut Batch<T>> {
        match case.routine {
            Dot | Gemv | Gemvt | Gemm | Syrk | Fft | Convolve | Spmv | SpmvSkewed | Upload => None,
            Axpy | Trsm | Potrs | Getrs => Some(&mut self.b),
            Potrf | Getrf | Getri | Geqrf | Ungqr | Heevd | Gesvd => Some(&mut self.a),
        }
    }

    /// The first and the last results.
    fn results(&self, case: &Case) -> Outcome<Vec<T>> {
        fn ends<E: Element>(q: &Queue, all: BatchRef<'_, E>) -> Outcome<Vec<E>> {
            let (front, back) = all.split_at(all.count().min(DISTINCT))?;
            let back = back.slice(back.count().saturating_sub(DISTINCT)..)?;
            let read = |part| Batch::from_view(q, part)?.to_vec();
            Ok([read(front)?, read(back)?].concat())
        }
        let (q, n) = (self.a.queue(), case.n);
        let output = match case.routine {
            Heevd | Gesvd => {
                return Ok(ends(q, (&self.values).into())?.into_iter().map(T::from_real).collect());
            }
            Dot | Gemv | Gemvt | Gemm | Syrk | Fft | Convolve | Spmv | SpmvSkewed => &self.c,
            Axpy | Upload | Trsm | Potrs | Getrs => &self.b,
            Potrf | Getrf | Getri | Geqrf | Ungqr => &self.a,
        };
        let mut values = ends(q, if self.is_row_major { output.t() } else { output.into() })?;
        if case.routine == Potrf {
            // A vendor's batch may write the other triangle.
            values
                .chunks_mut(n)
                .enumerate()
                .for_each(|(j, column)| column[..j % n].fill(T::zero()));
        }
        if case.routine == Convolve {
            // The peer's first rows have wrapped around.
            values.chunks_mut(n).for_each(|column| column[..case.taps() - 1].fill(T::zero()));
        }
        Ok(values)
    }

    /// These operands, under the name that transforms have for their complex type.
    pub fn as_complex(&mut self) -> Outcome<&mut Data<Complex<T::Real>>> {
        Ok((self as &mut dyn std::any::Any).downcast_mut().ok_or("the case is not complex")?)
    }

    /// Whether two contenders got the same results, within rounding.
    pub fn agrees(&self, other: &Data<T>, case: &Case) -> Outcome<bool> {
        let square = |value: T| {
            Into::<f64>::into(value.real()).powi(2) + Into::<f64>::into(value.imag()).powi(2)
        };
        let pairs = self.results(case)?.into_iter().zip(other.results(case)?);
        let (error, norm) = pairs
            .fold((0.0, 0.0), |(error, norm), (x, y)| (error + square(x - y), norm + square(y)));
        let epsilon = if size_of::<T::Real>() == 4 { f32::EPSILON.into() } else { f64::EPSILON };
        let terms = if case.routine == Gemv { case.width() } else { case.n };
        Ok(norm > 0.0 && (error / norm).sqrt() <= (16 + 2 * terms.min(4096)) as f64 * epsilon)
    }
}
