//! Convolutions, by their sums.

use super::*;
use crate::trial::ONCE;
use fft::Mode;

pub fn convolve<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let few = [[0, 3], [3, 0], [1, 1], [5, 4], [4, 9], [30, 1], [700, 6]].map(|lens| (lens, 1000));
    // A GPU's kernel for each length of block, with one block and with several, and then filters that are too long for those.
    let blocks = [
        [20, 12],
        [40, 21],
        [70, 58],
        [130, 100],
        [300, 200],
        [600, 400],
        [1500, 500],
        [2100, 1990],
        [9000, 700],
        [3300, 3100],
    ];
    let modes = [Mode::Full, Mode::Same, Mode::Valid];
    let longer = blocks
        .into_iter()
        .zip(modes.into_iter().cycle())
        .flat_map(|(lens, mode)| [((lens, ONCE), Mode::Full), ((lens, ONCE), mode)]);
    for (index, (([n, m], work), mode)) in cross(few, modes).into_iter().chain(longer).enumerate() {
        // Either input may be one column for all of the other's.
        let columns = if n > 1000 { [2, 1] } else { [3, 2] };
        let [x_columns, h_columns] = [
            [columns, [1, 1]],
            [columns, columns],
            [[1, columns[1]], [columns[0], 1]],
            [columns, [1, 1]],
        ][index % 4];
        let x = random_array::<T>(t, &[n, x_columns[0], x_columns[1]]);
        let h = random_array::<T>(t, &[m, h_columns[0], h_columns[1]]);
        let (rows, start) = match mode {
            _ if n.min(m) == 0 => (if mode == Mode::Same { n } else { 0 }, 0),
            Mode::Full => (n + m - 1, 0),
            Mode::Same => (n, (m - 1) / 2),
            Mode::Valid => (n.abs_diff(m) + 1, n.min(m) - 1),
        };
        require!(
            mode.output_len(n, m) == rows,
            "{mode:?} of {n} and {m} has {} rows",
            mode.output_len(n, m)
        );
        let is_correlation = index / 4 % 2 == 1;
        let column = |array: &Array, (k, j): (usize, usize)| {
            let [rows, cols, count] = array.shape[..] else {
                unreachable!("a view has three axes")
            };
            array.values[rows * (j % cols + cols * (k % count))..][..rows].to_vec()
        };
        let expected = |at| {
            let (x, h) = (column(&x, at), column(&h, at));
            let tap = |j: usize| if is_correlation { h[m - 1 - j].conj() } else { h[j] };
            let sum = |i: usize| {
                exact_dot(((i + 1).saturating_sub(n)..m.min(i + 1)).map(|j| (tap(j), x[i - j])))
            };
            (Vec::from_iter((start..start + rows).map(sum)), norm(&x) * norm(&h))
        };
        let wanted = Vec::from_iter(cross(0..columns[1], 0..columns[0]).into_iter().map(expected));
        let call = |q: &Queue, [x, h, y]: &mut [Stored; 3]| match is_correlation {
            true => fft::correlate(q, mode, x.batch::<T>(), h.batch(), y.batch_mut()),
            false => fft::convolve(q, mode, x.batch::<T>(), h.batch(), y.batch_mut()),
        };
        let label =
            format!("{mode:?} of {:?} and {:?}, correlation: {is_correlation}", x.shape, h.shape);
        let operands =
            [given::<T>(&x), given::<T>(&h), unwritten::<T>(&[rows, columns[0], columns[1]])];
        t.sweep_batches(label, work, operands, call, |(), [.., y]| {
            let y = joined(y);
            y.chunks(rows.max(1)).zip(&wanted).try_for_each(|(found, (wanted, scale))| {
                is_within::<T>(found, wanted, n + m, *scale)
            })
        })?;
    }
    let misfit =
        kind(fft::convolve(t.q, Mode::Full, &[T::one(); 3], &[T::one(); 2], &mut [T::one(); 3]));
    require!(misfit == Some(ErrorKind::Shape), "a short output gives {misfit:?}");
    Ok(())
}
