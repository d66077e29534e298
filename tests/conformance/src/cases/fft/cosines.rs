//! Cosine and sine transforms, by their definitions in SciPy's manual.

use super::*;
use fft::{Norm, Type};

/// The unscaled matrix's element in row `k` and column `j`, as a cosine or a sine and a weight.
fn entry(kind: Type, is_sine: bool, is_orthogonal: bool, n: usize, k: usize, j: usize) -> f64 {
    let shift = usize::from(is_sine);
    let (turns, of) = match kind {
        Type::I if is_sine => ((k + 1) * (j + 1), 2 * (n + 1)),
        Type::I => (k * j, 2 * (n - 1)),
        Type::II => ((k + shift) * (2 * j + 1), 4 * n),
        Type::III => ((2 * k + 1) * (j + shift), 4 * n),
        Type::IV => ((2 * k + 1) * (2 * j + 1), 8 * n),
    };
    let end = if is_sine { n - 1 } else { 0 };
    let [row_on_mirror, column_on_mirror] = match kind {
        Type::I => [k, j].map(|index| !is_sine && [0, n - 1].contains(&index)),
        _ => [kind == Type::II && k == end, kind == Type::III && j == end],
    };
    let weight = match is_orthogonal {
        true => 0.5_f64.sqrt().powi(i32::from(row_on_mirror) + i32::from(column_on_mirror)),
        false => 0.5_f64.powi(column_on_mirror.into()),
    };
    2.0 * weight * if is_sine { -root(turns, of).im } else { root(turns, of).re }
}

pub fn dct<R: Precision>(t: &mut Trial<'_>) -> Outcome {
    let kinds = cross([Type::I, Type::II, Type::III, Type::IV], [false, true]);
    for ((kind, is_sine), (n, norm)) in cross(
        kinds,
        cross([0, 1, 2, 3, 4, 7, 30, 257], [Norm::Backward, Norm::Ortho, Norm::Forward]),
    ) {
        let (shape, label) =
            ([n, 2, 1 + n % 2], format!("type {kind:?} of {n} with {norm:?}, sine: {is_sine}"));
        let call = |is_forward: bool| {
            move |q: &Queue, [x, y]: &mut [Stored; 2]| match (is_sine, is_forward) {
                (false, true) => fft::dct(q, kind, norm, x.batch::<R>(), y.batch_mut()),
                (false, false) => fft::idct(q, kind, norm, x.batch::<R>(), y.batch_mut()),
                (true, true) => fft::dst(q, kind, norm, x.batch::<R>(), y.batch_mut()),
                (true, false) => fft::idst(q, kind, norm, x.batch::<R>(), y.batch_mut()),
            }
        };
        let period = match kind {
            Type::I if n == 1 && !is_sine => {
                let refusal = crate::kind(fft::dct(t.q, kind, norm, &[R::one()], &mut [R::one()]));
                require!(refusal == Some(ErrorKind::Shape), "{label} gives {refusal:?}");
                continue;
            }
            Type::I => 2.0 * (n as f64 + if is_sine { 1.0 } else { -1.0 }),
            _ => 2.0 * n as f64,
        };
        let factor = [1.0, period.sqrt().recip(), period.recip()][norm as usize];
        let matrix = Grid::from_fn(n, n, |k, j| {
            (factor * entry(kind, is_sine, norm == Norm::Ortho, n, k, j)).into()
        });
        let x = random_array::<R>(t, &shape);
        let y = x.along(0, n, |x| {
            (0..n).map(|k| exact_dot((0..n).map(|j| (matrix[(k, j)], x[j])))).collect()
        });
        let work = if n == 7 { 1000 } else { crate::trial::ONCE };
        for (is_forward, from, to) in [(true, &x, &y), (false, &y, &x)] {
            let operands = [given::<R>(from), unwritten::<R>(&shape)];
            let check = |(), [_, found]: [&[Grid]; 2]| is_near::<R>(&joined(found), &to.values, n);
            t.sweep_batches(
                format!("{label}, forward: {is_forward}"),
                work,
                operands,
                call(is_forward),
                check,
            )?;
        }
    }
    Ok(())
}
