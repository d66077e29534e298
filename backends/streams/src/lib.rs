//! The definition of mathmux's random streams, in scalar code. Not a public interface.
//!
//! A [`Generator`] gives 32-bit words, and a distribution's [`Sampler`] turns one or two of them
//! into a value. Backends compute the same bits by faster means. Changing any value that this crate
//! produces is a breaking change.
//!
//! What runs for each value is `#[inline(always)]`, so that a backend's loop is compiled whole for
//! each vector width.

mod coefficients;
mod continuous;
mod discrete;
mod distributions;
mod gamma;
mod generator;
pub mod math;
mod mrg;
mod philox;
mod sampler;
mod sobol;
mod trials;

pub use coefficients::Coefficients;
pub use distributions::{EXAMPLES, WithSampler, largest_count, with_sampler, words_per_element};
pub use generator::Generator;
pub use mrg::{Jump, Mrg};
pub use philox::Philox;
pub use sampler::{Sampler, Word};
pub use sobol::sobol_coordinate;
pub use trials::multinomial;
