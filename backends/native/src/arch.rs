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

impl Arch {
    /// Each set that this CPU has, from the narrowest.
    pub fn all() -> Vec<Arch> {
        let levels = [
            Some(Level::Baseline),
            #[cfg(target_arch = "x86_64")]
            x86::has_avx2().then_some(Level::Avx2),
            #[cfg(target_arch = "x86_64")]
            x86::has_avx512().then_some(Level::Avx512),
        ];
        levels.into_iter().flatten().map(Arch).collect()
    }

    #[inline]
    pub(crate) fn widest() -> Arch {
        static WIDEST: LazyLock<Arch> =
            LazyLock::new(|| Arch::all().pop().unwrap_or(Arch(Level::Baseline)));
        *WIDEST
    }

    pub(crate) fn level(self) -> Level {
        self.0
    }

    /// Runs `body` compiled for these instructions.
    #[inline(always)]
    pub(crate) fn run<R>(self, body: impl FnOnce() -> R) -> R {
        match self.0 {
            Level::Baseline => with_baseline(body),
            #[cfg(target_arch = "x86_64")]
            // SAFETY: only `all` makes this level, once it has found the features.
            Level::Avx2 => unsafe { x86::with_avx2(body) },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: only `all` makes this level, once it has found the features.
            Level::Avx512 => unsafe { x86::with_avx512(body) },
        }
    }
}

/// Few x86 processors run this, so its callers do not each get a copy.
#[cfg_attr(target_arch = "x86_64", inline(never))]
fn with_baseline<R>(body: impl FnOnce() -> R) -> R {
    body()
}

/// Each `has_` tests for the features that the `with_` after it enables.
#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::is_x86_feature_detected as has;

    pub fn has_avx2() -> bool {
        has!("avx2")
            && has!("fma")
            && has!("bmi1")
            && has!("bmi2")
            && has!("lzcnt")
            && has!("popcnt")
    }

    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
    pub fn with_avx2<R>(body: impl FnOnce() -> R) -> R {
        body()
    }

    pub fn has_avx512() -> bool {
        let foundation = has_avx2() && has!("avx512f");
        foundation && has!("avx512bw") && has!("avx512cd") && has!("avx512dq") && has!("avx512vl")
    }

    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
    #[target_feature(enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512vl")]
    pub fn with_avx512<R>(body: impl FnOnce() -> R) -> R {
        body()
    }
}

/// Whether Intel made this processor.
pub fn is_intel_cpu() -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        #[allow(unused_unsafe, reason = "older compilers call it unsafe")]
        // SAFETY: every x86-64 processor has this instruction and this leaf.
        let maker = unsafe { std::arch::x86_64::__cpuid(0) };
        [maker.ebx, maker.edx, maker.ecx].map(u32::to_le_bytes).as_flattened() == b"GenuineIntel"
    }
    #[cfg(not(target_arch = "x86_64"))]
    false
}
