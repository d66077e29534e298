//! The CPU's sorts and selections at every short length, and on the inputs that trouble a quicksort.

use mathmux::{MatMut, MatRef, Ordered, Queue, elementwise as ew};
use rand::RngExt;

/// `value` rises with its argument, and has the type's extremes at the ends of 0 to 255.
fn agree_with_a_stable_sort<T: Ordered>(value: fn(u8) -> T) -> mathmux::Result<()> {
    let (q, mut engine) = (Queue::open("native")?, mathmux::rng::Philox4x32::new(1));
    for len in (1..600).chain([5000, 70_001]) {
        let mut patterns: [Box<dyn FnMut(usize) -> usize>; 6] = [
            Box::new(|_| engine.random_range(0..256)),
            Box::new(|i| 256 * i / len),
            Box::new(|i| 255 - 256 * i / len),
            Box::new(|i| 511 * i.min(len - i) / len),
            Box::new(|i| if i % 37 == 36 { 0 } else { 255 }),
            Box::new(|i| if i % 37 == 36 { 255 } else { 0 }),
        ];
        for pattern in &mut patterns {
            let x = Vec::from_iter((0..len).map(|i| value(pattern(i) as u8)));
            let mut order = Vec::from_iter(0..len as u64);
            order.sort_by(|&i, &j| x[i as usize].partial_cmp(&x[j as usize]).unwrap());
            let (mut sorted, mut places, few) = (x.clone(), vec![0; len], len.div_ceil(20));
            ew::sort(&q, &x, &mut sorted)?;
            ew::argsort(&q, &x, &mut places)?;
            assert!(
                sorted.iter().eq(order.iter().map(|&i| &x[i as usize])),
                "{x:?} gives {sorted:?}"
            );
            assert_eq!(places, order);
            places.fill(0);
            ew::bottom_k(&q, &x, &mut sorted[..few], &mut places[..few])?;
            assert_eq!((&places[..few], ew::argmin(&q, &x)?), (&order[..few], order[0] as usize));

            // Columns that lie side by side.
            let (rows, mut firsts) = (x.iter().flat_map(|&x| [x; 9]).collect::<Vec<_>>(), [0; 9]);
            ew::argmin_into(
                &q,
                MatRef::row_major(&rows, len, 9)?,
                MatMut::row_major(&mut firsts, 1, 9)?,
            )?;
            assert_eq!(firsts, [order[0]; 9]);
        }
    }
    Ok(())
}

#[test]
fn integers_are_ordered_up_to_their_extremes() -> mathmux::Result<()> {
    agree_with_a_stable_sort(|byte| u32::from_le_bytes([byte; 4]))?;
    agree_with_a_stable_sort(|byte| (u64::from_le_bytes([byte; 8]) ^ 1 << 63).cast_signed())?;
    agree_with_a_stable_sort(|byte| (byte ^ 1 << 7).cast_signed())
}

#[test]
fn floats_are_ordered_up_to_their_infinities() -> mathmux::Result<()> {
    agree_with_a_stable_sort(|byte| f32::atanh(f32::from(byte) / 127.5 - 1.0))?;
    agree_with_a_stable_sort(|byte| f64::atanh(f64::from(byte) / 127.5 - 1.0))
}
