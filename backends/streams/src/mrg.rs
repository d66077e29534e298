//! MRG32k3a, of L'Ecuyer (1999).

use crate::Philox;

/// The last three values of each recurrence, the oldest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mrg(pub [[u32; 3]; 2]);

/// The matrices that move both recurrences some number of steps.
#[derive(Clone, Copy, Debug)]
pub struct Jump(pub [[[u32; 3]; 3]; 2]);

impl Mrg {
    /// The modulus of each recurrence.
    pub const MODULI: [u32; 2] = [4_294_967_087, 4_294_944_443];
    /// The factors of each recurrence's three values.
    pub const FACTORS: [[i64; 3]; 2] = [[-810_728, 1_403_580, 0], [-1_370_589, 0, 527_612]];

    /// A seed's state. Philox mixes it, so that no word of it is the same for all seeds, or zero.
    pub fn new(seed: u64) -> Mrg {
        let mut philox = Philox::new(seed);
        Mrg(Self::MODULI.map(|modulus| [(); 3].map(|()| philox.next_word() % (modulus - 1) + 1)))
    }

    /// Whether each recurrence's values are under its modulus, and not all zero.
    pub fn is_valid(&self) -> bool {
        let is_valid = |(values, modulus): (&[u32; 3], u32)| {
            *values != [0; 3] && values.iter().all(|&value| value < modulus)
        };
        self.0.iter().zip(Self::MODULI).all(is_valid)
    }

    /// Draws one word, which is under the first modulus.
    #[inline]
    pub fn next_word(&mut self) -> u32 {
        for side in 0..2 {
            let ([a, b, c], [x, y, z]) = (Self::FACTORS[side], self.0[side]);
            let sum = a * i64::from(x) + b * i64::from(y) + c * i64::from(z);
            self.0[side] = [y, z, sum.rem_euclid(Self::MODULI[side].into()) as u32];
        }
        let (difference, borrows) = self.0[0][2].overflowing_sub(self.0[1][2]);
        difference.wrapping_add(if borrows { Self::MODULI[0] } else { 0 })
    }

    /// The state after `words` more words.
    #[must_use]
    pub fn skipped(self, mut words: u128) -> Mrg {
        let mut state = self;
        while words != 0 {
            state = POWERS[words.trailing_zeros() as usize].apply(state);
            words &= words - 1;
        }
        state
    }

    /// The state after `index · 2¹²⁷` more words.
    #[must_use]
    pub fn substream(self, index: u64) -> Mrg {
        let bits = (0..64).filter(|bit| index >> bit & 1 == 1);
        bits.fold(self, |state, bit| POWERS[127 + bit].apply(state))
    }

    /// Stretches the one or two words of a value over all 32 or 64 bits. As they come they stop
    /// 209 short, which would cut a distribution's upper tail at a chance of 5·10⁻⁸.
    #[inline(always)]
    pub fn spread(words: &mut [u32]) {
        const SHORT: u64 = Mrg::MODULI[0].wrapping_neg() as u64;
        match words {
            [word] => *word += ((u64::from(*word) * (SHORT + 1)) >> 32) as u32,
            [low, high] => {
                let rest = u64::from(*high) * SHORT + u64::from(*low);
                (*low, *high) = (rest as u32, *high + (rest >> 32) as u32);
            }
            _ => unreachable!("a value takes one word or two"),
        }
    }
}

/// The jumps of 2⁰ to 2¹⁹⁰ steps.
static POWERS: [Jump; 191] = {
    let mut step = Jump([[[0, 1, 0], [0, 0, 1], [0; 3]]; 2]);
    let mut at = 0;
    while at < 6 {
        let (side, column) = (at / 3, at % 3);
        let factor = Mrg::FACTORS[side][column].rem_euclid(Mrg::MODULI[side] as i64);
        step.0[side][2][column] = factor as u32;
        at += 1;
    }
    let mut powers = [step; 191];
    let mut power = 1;
    while power < powers.len() {
        powers[power] = powers[power - 1].doubled();
        power += 1;
    }
    powers
};

#[inline(always)]
const fn dot(row: [u32; 3], [x, y, z]: [u32; 3], modulus: u32) -> u32 {
    let (modulus, [a, b, c]) = (modulus as u64, row);
    let sum = a as u64 * x as u64 % modulus + b as u64 * y as u64;
    ((sum % modulus + c as u64 * z as u64) % modulus) as u32
}

impl Jump {
    /// The jump of `2^power` steps.
    pub fn power_of_two(power: u32) -> &'static Jump {
        &POWERS[power as usize]
    }

    const fn doubled(&self) -> Jump {
        let (mut square, mut at) = (*self, 0);
        while at < 18 {
            let (side, i, j) = (at / 9, at / 3 % 3, at % 3);
            let m = &self.0[side];
            square.0[side][i][j] = dot(m[i], [m[0][j], m[1][j], m[2][j]], Mrg::MODULI[side]);
            at += 1;
        }
        square
    }

    /// The state after this jump.
    #[inline]
    pub fn apply(&self, state: Mrg) -> Mrg {
        let mut moved = state;
        for side in 0..2 {
            for i in 0..3 {
                moved.0[side][i] = dot(self.0[side][i], state.0[side], Mrg::MODULI[side]);
            }
        }
        moved
    }
}
