//! rocRAND. Every algorithm is a hash of the seed and the offset.

use crate::device::{CURRENT, LAST_ERROR, Outcome, machine, rule};
use crate::hip::{entry_points, give};
use std::ffi::c_int;

const TYPE_ERROR: c_int = 103;
const OUT_OF_RANGE: c_int = 104;
const LENGTH_NOT_MULTIPLE: c_int = 105;
const LAUNCH_FAILURE: c_int = 107;
const MT19937: c_int = 407;

pub struct Generator {
    algorithm: c_int,
    device: c_int,
    stream: usize,
    seed: u64,
    offset: u64,
}

/// The words from some offset on.
struct Words(u64, u64);

impl Words {
    fn next(&mut self) -> u32 {
        self.1 += 1;
        let mix = |x: u64| (x ^ x >> 31).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        (mix(mix(mix(self.1).wrapping_add(self.0))) >> 32) as u32
    }

    /// In (0, 1], and coarse enough for 1 to come up in a test.
    fn unit(&mut self) -> f64 {
        f64::from((self.next() >> 16) + 1) / 65536.0
    }

    fn normal(&mut self, mean: f64, sd: f64) -> f64 {
        mean + sd * (-2.0 * self.unit().ln()).sqrt() * (std::f64::consts::TAU * self.unit()).cos()
    }
}

impl Generator {
    /// Defers the writing of `len` values, each of which takes up to `words`.
    fn generate<T: 'static>(
        &mut self,
        (out, len): (usize, usize),
        words: u64,
        value: impl Fn(&mut Words) -> T + Send + 'static,
    ) -> Outcome {
        // It takes the runtime's last error for that of its own launch.
        if LAST_ERROR.take() != 0 && crate::release::keeps_last_error() {
            return Err(LAUNCH_FAILURE);
        }
        let m = &mut machine();
        let real = m.resolve(out, len * size_of::<T>()).filter(|_| out.is_multiple_of(16));
        rule(real.is_some() && self.device == CURRENT.get(), LAUNCH_FAILURE, "misplaced output")?;
        rule(words != 2 || len.is_multiple_of(2), LENGTH_NOT_MULTIPLE, "an odd count of normals")?;
        let mut source = Words(self.seed ^ self.algorithm as u64, self.offset);
        self.offset += words * len as u64;
        let out = real.unwrap_or(0);
        m.defer(self.stream, move || {
            (0..len).for_each(|i| unsafe { *(out as *mut T).add(i) = value(&mut source) })
        })
    }
}

entry_points! {
    fn rocrand_get_version(out: *mut c_int) { give(out, 300_000) }
    fn rocrand_create_generator(out: *mut *mut Generator, algorithm: c_int) {
        rule([401, 402, 404, MT19937].contains(&algorithm), TYPE_ERROR, "not an algorithm")?;
        give(out, Box::into_raw(Box::new(Generator { algorithm, device: CURRENT.get(), stream: 0, seed: 0, offset: 0 })))
    }
    fn rocrand_destroy_generator(g: *mut Generator) {
        drop(Box::from_raw(g));
        Ok(())
    }
    fn rocrand_set_stream(g: &mut Generator, stream: usize) { give(&raw mut g.stream, stream) }
    fn rocrand_set_seed(g: &mut Generator, seed: u64) { give(&raw mut g.seed, seed) }
    fn rocrand_set_offset(g: &mut Generator, offset: u64) {
        rule(g.algorithm != MT19937, TYPE_ERROR, "an offset for the Mersenne Twister")?;
        give(&raw mut g.offset, offset)
    }
    fn rocrand_generate(g: &mut Generator, out: usize, len: usize) { g.generate((out, len), 1, Words::next) }
    fn rocrand_generate_uniform(g: &mut Generator, out: usize, len: usize) { g.generate((out, len), 1, |w| w.unit() as f32) }
    fn rocrand_generate_uniform_double(g: &mut Generator, out: usize, len: usize) { g.generate((out, len), 3, Words::unit) }
    fn rocrand_generate_normal(g: &mut Generator, out: usize, len: usize, mean: f32, sd: f32) {
        g.generate((out, len), 2, move |w| w.normal(mean.into(), sd.into()) as f32)
    }
    fn rocrand_generate_normal_double(g: &mut Generator, out: usize, len: usize, mean: f64, sd: f64) {
        g.generate((out, len), 2, move |w| w.normal(mean, sd))
    }
    fn rocrand_generate_log_normal(g: &mut Generator, out: usize, len: usize, mean: f32, sd: f32) {
        g.generate((out, len), 2, move |w| w.normal(mean.into(), sd.into()).exp() as f32)
    }
    fn rocrand_generate_log_normal_double(g: &mut Generator, out: usize, len: usize, mean: f64, sd: f64) {
        g.generate((out, len), 2, move |w| w.normal(mean, sd).exp())
    }
    fn rocrand_generate_poisson(g: &mut Generator, out: usize, len: usize, mean: f64) {
        rule(mean > 0.0 && mean < 100.0, OUT_OF_RANGE, "a mean that the simulator does not take")?;
        g.generate((out, len), 1000, move |w| {
            let mut time = 0.0;
            (0..).take_while(|_| { time -= w.unit().ln(); time < mean }).count() as u32
        })
    }
}
