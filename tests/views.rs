//! The view constructors, against a count of the elements that they reach.

use mathmux::{
    BatchMut, BatchRef, ErrorKind, MatMut, MatRef, Matrix, Queue, VecMut, VecRef, Vector,
};
use mathmux::{blas, c64, copy};
use rand::{RngExt, SeedableRng, rngs::SmallRng, seq::IndexedRandom};
use std::collections::HashSet;

fn queue() -> Queue {
    Queue::open("native").unwrap()
}

fn elements<'a>(view: impl Into<BatchRef<'a, i32>>) -> Vec<i32> {
    thread_local!(static QUEUE: Queue = queue());
    QUEUE.with(|q| mathmux::Batch::from_view(q, view).unwrap().to_vec().unwrap())
}

fn kind<T>(result: mathmux::Result<T>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind())
}

#[test]
fn strided_views_reach_exactly_their_elements() {
    let mut rng = SmallRng::seed_from_u64(3);
    let mut accepted_batches = 0;
    for _ in 0..30_000 {
        let [rows, cols, count] = [5, 5, 3].map(|most| rng.random_range(0..=most));
        let [down, across, onward] =
            [7, 9, 40].map(|most: i32| rng.random_range(-most..=most) as isize);
        let positions =
            (0..count).flat_map(|k| (0..cols).flat_map(move |j| (0..rows).map(move |i| [i, j, k])));
        let offsets: Vec<isize> = positions
            .map(|[i, j, k]| i as isize * down + j as isize * across + k as isize * onward)
            .collect();
        let lowest = offsets.iter().copied().min().unwrap_or(0);
        let expected: Vec<i32> = offsets.iter().map(|offset| (offset - lowest) as i32).collect();
        let span = expected.iter().max().map_or(0, |last| last + 1);
        let mut data: Vec<i32> = (0..(span + rng.random_range(-1..2)).max(0)).collect();
        let case = format!(
            "{count} of {rows}×{cols}, strides {onward}, {down}, {across}, over {}",
            data.len()
        );

        match BatchRef::strided(&data, count, rows, cols, onward, down, across) {
            Ok(view) => assert_eq!(elements(view), expected, "{case}"),
            Err(error) => {
                assert!(error.kind() == ErrorKind::Shape && (data.len() as i32) < span, "{case}")
            }
        }
        let overlaps = expected.iter().collect::<HashSet<_>>().len() < expected.len();
        let has_three_axes = rows.min(cols).min(count) > 1;
        match kind(BatchMut::strided(&mut data, count, rows, cols, onward, down, across)) {
            None => {
                assert!(!overlaps && data.len() as i32 >= span, "{case}");
                accepted_batches += usize::from(has_three_axes);
            }
            Some(ErrorKind::Overlap) => assert!(overlaps || has_three_axes, "{case}"),
            Some(_) => assert!((data.len() as i32) < span, "{case}"),
        }
    }
    assert!(accepted_batches > 500);
}

#[test]
fn extreme_sizes_are_refused_or_stay_in_bounds() {
    let mut rng = SmallRng::seed_from_u64(4);
    let sizes = [0, 1, 2, 3, 1 << 31, 1 << 32, 1 << 61, isize::MAX as usize, usize::MAX];
    let strides = [0, 1, -1, 2, 1 << 32, 1 << 62, isize::MAX, isize::MIN];
    let mut data: Vec<i32> = (0..8).collect();
    for _ in 0..50_000 {
        let [count, rows, cols] = [(); 3].map(|()| *sizes.choose(&mut rng).unwrap());
        let [onward, down, across] = [(); 3].map(|()| *strides.choose(&mut rng).unwrap());
        let len =
            [count, rows, cols].iter().fold(1_u128, |len, &size| len.saturating_mul(size as u128));
        if let Ok(view) = BatchRef::strided(&data, count, rows, cols, onward, down, across) {
            let _ = (
                view.t().diagonal(),
                view.row(0),
                view.split_at(count),
                view.block(1.., ..=usize::MAX),
            );
            if len > 0 {
                let far_corner =
                    view.slice(count - 1..).unwrap().block(rows - 1.., cols - 1..).unwrap();
                assert!((0..8).contains(&elements(far_corner)[0]));
            }
        }
        assert!(
            len <= 8
                || BatchMut::strided(&mut data, count, rows, cols, onward, down, across).is_err()
        );
        assert_eq!(BatchRef::row_major(&data, count, rows, cols).is_ok(), len == 8);
    }
}

#[test]
fn derived_views_show_the_right_elements() -> mathmux::Result<()> {
    let data: Vec<i32> = (0..12).collect();
    let a = MatRef::row_major(&data, 3, 4)?;
    assert_eq!(elements(a.t()), data);
    assert_eq!(elements(a.row(1)?), [4, 5, 6, 7]);
    assert_eq!(elements(a.col(2)?.reversed()), [10, 6, 2]);
    assert_eq!(elements(a.diagonal()), [0, 5, 10]);
    assert_eq!(elements(a.block(1.., 1..=2)?), [5, 9, 6, 10]);
    assert_eq!(elements(a.split_at_col(3)?.1), [3, 7, 11]);
    assert_eq!(elements(MatRef::col_major(VecRef::strided(&data, 4, -3)?, 2, 2)?.row(0)?), [9, 3]);

    let batch = BatchRef::col_major(&data, 3, 2, 2)?;
    assert_eq!(elements(batch.diagonal()), [0, 3, 4, 7, 8, 11]);
    assert_eq!(elements(batch.row(1)?.slice(1..)?), [5, 7, 9, 11]);
    assert_eq!(elements(batch.t().matrix(2)?), [8, 10, 9, 11]);

    for refused in
        [kind(a.row(3)), kind(a.col(usize::MAX)), kind(a.block(.., 2..5)), kind(a.split_at_row(4))]
    {
        assert_eq!(refused, Some(ErrorKind::Shape));
    }
    let message = MatRef::row_major(&data, 5, 2).unwrap_err().to_string();
    assert_eq!(message, "5×2 needs 10 elements, and the data has 12");
    Ok(())
}

#[test]
fn split_halves_are_used_side_by_side() -> mathmux::Result<()> {
    let q = queue();
    let mut a = Matrix::from_fn(&q, 2, 2, |i, j| c64::new(i as f64, j as f64 + 1.0))?;
    let (top, bottom) = a.split_at_row_mut(1)?;
    copy(&q, top.conj(), bottom)?;
    assert_eq!(
        a.to_vec()?,
        [(0.0, 1.0), (0.0, -1.0), (0.0, 2.0), (0.0, -2.0)].map(|(re, im)| c64::new(re, im))
    );
    Ok(())
}

#[test]
fn raw_pointers_are_checked() -> mathmux::Result<()> {
    let data = [1, 2, 3, 4];
    // SAFETY: the first view lies within `data`, and the others are refused.
    unsafe {
        assert_eq!(elements(VecRef::from_raw_parts(data.as_ptr().add(3), 2, -2)?), [4, 2]);
        assert_eq!(
            kind(VecRef::<i32>::from_raw_parts(std::ptr::null(), 1, 1)),
            Some(ErrorKind::InvalidArgument)
        );
        assert_eq!(
            kind(VecRef::from_raw_parts(data.as_ptr().byte_add(1), 1, 1)),
            Some(ErrorKind::InvalidArgument)
        );
    }
    Ok(())
}

#[test]
fn everything_that_holds_numbers_passes() -> mathmux::Result<()> {
    fn forwarded(q: &Queue, x: &[f64], y: &mut &mut [f64]) -> mathmux::Result<()> {
        blas::axpy(q, 1.0, x, y)
    }
    fn is_shared<T: Send + Sync>(_: &T) {}

    let q = queue();
    let (mut boxed, mut owned): (Box<[f64]>, _) = (Box::new([0.0; 2]), Vector::full(&q, 2, 1.0)?);
    blas::axpy(&q, 1.0, &owned, &mut boxed)?;
    forwarded(&q, &[1.0, 2.0], &mut &mut boxed[..])?;
    let mut view = VecMut::from(&mut owned);
    blas::axpy(&q, 1.0, &boxed, &mut view)?;
    blas::scal(&q, 2.0, view.reborrow())?;
    let mut column = MatMut::from(view);
    blas::gemm(&q, 1.0, &vec![1.0, 1.0], &[1.0], 1.0, &mut column)?;
    is_shared(&(&q, &column, q.event()?));
    assert_eq!(owned.to_vec()?, [7.0, 9.0]);
    assert_eq!(format!("{owned:?}"), "Vector<f64>(2×1, in host memory)");
    Ok(())
}

#[test]
fn a_message_names_the_routine_the_backend_and_the_values() {
    let (q, a) = (queue(), MatRef::col_major(&[0.0; 6], 2, 3).unwrap());
    let error = blas::gemm(&q, 1.0, a, a, 0.0, &mut [0.0; 2]).unwrap_err();
    assert_eq!(
        error.to_string(),
        format!("gemm on {}: `a` is 2×3, `b` is 2×3 and `c` is 2×1", q.device().selector)
    );
    assert_eq!(size_of_val(&error), size_of::<usize>());
}
