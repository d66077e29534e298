//! Compiling plain loops for each width of vector, and choosing one when the program runs.
//!
//! pulp does this too, but takes a fifth of the time that a build without `faer` may take.

use std::sync::LazyLock;

/// Runs `body` compiled for the widest vectors that this CPU has. Only code inlined into it gains.
macro_rules! vectorized {
    ($body:expr) => {
        $crate::Arch::widest().run(
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use vectorized;

/// Instructions that this CPU has.
#[derive(Clone, Copy, Debug)]
pub struct Arch(Level);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Level {
    /// What the program is compiled for.
    Baseline,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

/// A line gives a level, a name for its function, and its features.
macro_rules! levels {
    ($($Level:ident $name:ident [$($feature:tt)*])*) => {
        impl Arch {
            /// Each set that this CPU has, from the narrowest.
            pub fn all() -> Vec<Arch> {
                #[cfg(target_arch = "x86_64")]
                let wider = [$(($(is_x86_feature_detected!($feature))&&*).then_some(Level::$Level)),*];
                #[cfg(not(target_arch = "x86_64"))]
                let wider: [Option<Level>; 0] = [];
                [Level::Baseline].into_iter().chain(wider.into_iter().flatten()).map(Arch).collect()
            }

            /// Runs `body` compiled for these instructions.
            #[inline(always)]
            pub(crate) fn run<R>(self, body: impl FnOnce() -> R) -> R {
                $(
                    #[cfg(target_arch = "x86_64")]
                    $(#[target_feature(enable = $feature)])*
                    fn $name<R>(body: impl FnOnce() -> R) -> R {
                        body()
                    }
                )*
                // Kept apart, or each caller that is inlined would get a copy.
                #[cfg_attr(target_arch = "x86_64", inline(never))]
                fn baseline<R>(body: impl FnOnce() -> R) -> R {
                    body()
                }
                match self.0 {
                    Level::Baseline => baseline(body),
                    $(
                        #[cfg(target_arch = "x86_64")]
                        // SAFETY: only `all` makes this, once it has found the features.
                        Level::$Level => unsafe { $name(body) },
                    )*
                }
            }
        }
    };
}

levels! {
    Avx2 avx2 ["avx2" "fma" "bmi1" "bmi2" "lzcnt" "popcnt"]
    Avx512 avx512 ["avx2" "fma" "bmi1" "bmi2" "lzcnt" "popcnt" "avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl"]
}

impl Arch {
    #[inline]
    pub(crate) fn widest() -> Arch {
        static WIDEST: LazyLock<Arch> =
            LazyLock::new(|| Arch::all().pop().unwrap_or(Arch(Level::Baseline)));
        *WIDEST
    }

    pub(crate) fn level(self) -> Level {
        self.0
    }
}
