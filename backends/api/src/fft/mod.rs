//! Fourier transforms and convolutions, which backends run as [prepared objects](crate::prepared).

mod convolution;
mod dft;

pub use convolution::{Blocks, Convolver};
pub use dft::{Dft, DftKind, DftPlan, Scaling, Side};

/// The smallest number from `len` up whose prime factors are all in `primes`, which start with 2.
pub fn next_smooth(len: usize, primes: &[usize]) -> Option<usize> {
    match primes {
        [] | [_] => len.checked_next_power_of_two(),
        [smaller @ .., prime] => {
            let below_len = |&power: &usize| power.checked_mul(*prime).filter(|_| power < len);
            let with = |power: usize| next_smooth(len.div_ceil(power), smaller)?.checked_mul(power);
            std::iter::successors(Some(1), below_len).filter_map(with).min()
        }
    }
}

/// Roughly the memory that a library keeps for transforms of one length, beside its work area.
pub fn table_bytes(len: usize, is_double: bool) -> usize {
    // Bluestein's method keeps a chirp, its spectrum, and the tables of a length up to four times this one.
    let tables = if next_smooth(len, &[2, 3, 5, 7, 11]) == Some(len) { 1 } else { 10 };
    len.saturating_mul(tables * if is_double { 16 } else { 8 })
}
