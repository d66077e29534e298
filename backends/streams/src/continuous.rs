//! The samplers of floats that invert a distribution function.

use crate::Sampler;
use crate::math::{self, Precision};

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Uniform<R> {
    lo: R,
    width: R,
    largest: R,
}

impl<R: Precision> Uniform<R> {
    pub fn new(lo: R, hi: R) -> Self {
        Uniform { lo, width: hi - lo, largest: hi.below() }
    }
}

// SAFETY: its fields have one type.
unsafe impl<R: Precision> Sampler for Uniform<R> {
    type Word = R::Word;
    type Value = R;

    #[inline(always)]
    fn value(&self, word: R::Word, _: usize) -> R {
        let value = R::unit(word).mul_add(self.width, self.lo);
        if value < self.largest { value } else { self.largest }
    }
}

/// Without `ALTERNATES`, the two means are the same.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Normal<R, const ALTERNATES: bool> {
    pub mean: [R; 2],
    pub sd: R,
}

impl<R: Precision, const ALTERNATES: bool> Normal<R, ALTERNATES> {
    #[inline(always)]
    fn place(&self, z: R, index: usize) -> R {
        let [even, odd] = self.mean;
        z.mul_add(self.sd, if ALTERNATES && index % 2 == 1 { odd } else { even })
    }
}

// SAFETY: its fields have one type.
unsafe impl<R: Precision, const ALTERNATES: bool> Sampler for Normal<R, ALTERNATES> {
    type Word = R::Word;
    type Value = R;
    const HAS_RARE_WORDS: bool = true;

    #[inline(always)]
    fn value(&self, word: R::Word, index: usize) -> R {
        self.place(math::normal::<R>(word), index)
    }

    #[inline(always)]
    fn begin(&self, word: R::Word) -> Option<R> {
        Some(math::normal_log::<R>(word))
    }

    #[inline(always)]
    fn usual_value(&self, word: R::Word, log: R, index: usize) -> R {
        self.place(math::usual_normal::<R>(word, log), index)
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct LogNormal<R> {
    pub mean: R,
    pub sd: R,
    pub displacement: R,
    pub scale: R,
}

impl<R: Precision> LogNormal<R> {
    #[inline(always)]
    fn place(&self, z: R) -> R {
        math::exp(z.mul_add(self.sd, self.mean)).mul_add(self.scale, self.displacement)
    }
}

// SAFETY: its fields have one type.
unsafe impl<R: Precision> Sampler for LogNormal<R> {
    type Word = R::Word;
    type Value = R;
    const HAS_RARE_WORDS: bool = true;

    #[inline(always)]
    fn value(&self, word: R::Word, _: usize) -> R {
        self.place(math::normal::<R>(word))
    }

    #[inline(always)]
    fn begin(&self, word: R::Word) -> Option<R> {
        Some(math::normal_log::<R>(word))
    }

    #[inline(always)]
    fn usual_value(&self, word: R::Word, log: R, _: usize) -> R {
        self.place(math::usual_normal::<R>(word, log))
    }
}

/// Defines samplers that are a formula of one word and their fields.
macro_rules! quantiles {
    ($($Name:ident { $($field:ident),+ } |$word:ident| $value:expr;)*) => {$(
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub(crate) struct $Name<R> {
            $(pub $field: R,)+
        }

        // SAFETY: its fields have one type.
        unsafe impl<R: Precision> Sampler for $Name<R> {
            type Word = R::Word;
            type Value = R;

            #[inline(always)]
            fn value(&self, $word: R::Word, _: usize) -> R {
                let $Name { $($field),+ } = *self;
                $value
            }
        }
    )*};
}

quantiles! {
    Exponential { scale } |word| math::exponential::<R>(word) * scale;
    Cauchy { location, scale } |word| math::cauchy::<R>(word).mul_add(scale, location);
    Laplace { location, scale } |word| math::laplace::<R>(word).mul_add(scale, location);
    Gumbel { location, scale } |word| math::log(math::exponential::<R>(!word)).mul_add(-scale, location);
    Weibull { power, scale } |word| math::exp(math::log(math::exponential::<R>(word)) * power) * scale;
    Rayleigh { scale } |word| (math::exponential::<R>(word) * R::nearest(2.0)).sqrt() * scale;
}
