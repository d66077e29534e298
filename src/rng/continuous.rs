//! Distributions of floats, checked when they are made so that every value is finite.

use super::{Bound, distribution};
use crate::{Element, Real, Result, Scalar};
use mathmux_api::random::DistributionSpec;
use mathmux_api::{Complex, ensure, error};
use std::marker::PhantomData;

macro_rules! distributions {
    ($($(#[$attribute:meta])* $Name:ident;)*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct $Name<P> {
            spec: DistributionSpec,
            parameter: PhantomData<P>,
        }

        impl<P> $Name<P> {
            fn of(spec: DistributionSpec) -> Result<Self> {
                Ok($Name { spec, parameter: PhantomData })
            }
        }
    )*};
}

distributions! {
    /// Uniform on `[lo, hi)`: floats, or integers with no bias.
    ///
    /// An `f32` takes one word, and any other value two. A complex element is two values, the real
    /// part first.
    Uniform;

    /// Normal, by the inverse of the distribution function.
    ///
    /// An `f32` takes one word and an `f64` two. A complex element is two values, the real part
    /// first, each with this mean and standard deviation; see also [`ComplexNormal`].
    #[doc(alias = "gaussian")]
    Normal;

    /// Circularly symmetric complex normal. A `c32` takes two words and a `c64` four.
    ComplexNormal;

    /// `displacement + scale·eˣ` for a normal `x`. An `f32` takes one word and an `f64` two.
    LogNormal;

    /// Exponential. An `f32` takes one word and an `f64` two.
    Exponential;

    /// Gamma. A value takes two words.
    Gamma;

    /// Beta. A value takes two words.
    Beta;

    /// Chi-square, which is a [`Gamma`] with half the degrees of freedom as its shape, and a scale of 2.
    #[doc(alias = "ChiSquared")]
    ChiSquare;

    /// Student's t. A value takes two words.
    StudentT;

    /// Cauchy. An `f32` takes one word and an `f64` two.
    Cauchy;

    /// Laplace, or double exponential. An `f32` takes one word and an `f64` two.
    Laplace;

    /// Gumbel's distribution of maxima, as in NumPy. An `f32` takes one word and an `f64` two.
    Gumbel;

    /// Weibull. An `f32` takes one word and an `f64` two.
    Weibull;

    /// Rayleigh. An `f32` takes one word and an `f64` two.
    Rayleigh;
}

distribution! {
    [T: Element] Uniform<T::Part> => T where [T::Part: Bound];
    [T: Scalar] Normal<T::Real> => T;
    [R: Real] ComplexNormal<R> => Complex<R>;
    [R: Real] LogNormal<R> => R;
    [R: Real] Exponential<R> => R;
    [R: Real] Gamma<R> => R;
    [R: Real] Beta<R> => R;
    [R: Real] ChiSquare<R> => R;
    [R: Real] StudentT<R> => R;
    [R: Real] Cauchy<R> => R;
    [R: Real] Laplace<R> => R;
    [R: Real] Gumbel<R> => R;
    [R: Real] Weibull<R> => R;
    [R: Real] Rayleigh<R> => R;
}

/// More standard deviations than any normal value lies from its mean.
const REACH: f64 = 10.0;

/// Whether a bound on the values is a finite `R`.
fn fits<R: Real>(bound: f64) -> bool {
    R::nearest(bound).is_finite()
}

fn check_normal<R: Real>(name: &str, mean: R, sd: R) -> Result<()> {
    ensure!(
        sd >= R::zero() && fits::<R>(mean.abs().into() + REACH * sd.into()),
        InvalidArgument,
        "{name}: `mean` is {mean:?} and `sd` is {sd:?}; `sd` must not be negative, and \
         `|mean| + 10·sd` must be finite"
    );
    Ok(())
}

fn check_shape<R: Real>(name: &str, parameter: &str, shape: R) -> Result<f64> {
    ensure!(
        (1e-300..=1e300).contains(&shape.into()),
        InvalidArgument,
        "{name}: `{parameter}` is {shape:?}, and must lie between 1e-300 and 1e300"
    );
    Ok(shape.into())
}

impl<P: Bound> Uniform<P> {
    /// The distribution on `[lo, hi)`.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless `lo < hi` and `hi − lo` is finite.
    pub fn new(lo: P, hi: P) -> Result<Self> {
        Self::of(P::uniform(lo, hi).ok_or_else(|| {
            error!(
                InvalidArgument,
                "Uniform::new: `lo` is {lo:?} and `hi` is {hi:?}, and `hi − lo` must be positive and finite"
            )
        })?)
    }
}

impl<R: Real> Normal<R> {
    /// The distribution with this mean and standard deviation.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if `sd` is negative, or
    /// `|mean| + 10·sd` is not finite.
    pub fn new(mean: R, sd: R) -> Result<Self> {
        check_normal("Normal::new", mean, sd)?;
        Self::of(DistributionSpec::Normal { mean: [mean.into(); 2], sd: sd.into() })
    }
}

impl<R: Real> ComplexNormal<R> {
    /// The distribution in which `|z − mean|²` is `sd²` on average. Each part has half of that.
    ///
    /// # Errors
    /// As for [`Normal::new`], for each part of `mean`.
    pub fn new(mean: Complex<R>, sd: R) -> Result<Self> {
        let mean = [mean.re, mean.im];
        mean.iter().try_for_each(|&mean| check_normal("ComplexNormal::new", mean, sd))?;
        let sd = sd * R::nearest(std::f64::consts::FRAC_1_SQRT_2);
        Self::of(DistributionSpec::Normal { mean: mean.map(Into::into), sd: sd.into() })
    }
}

impl<R: Real> LogNormal<R> {
    /// The distribution of `eˣ`, where `x` has this mean and standard deviation.
    ///
    /// # Errors
    /// As for [`displaced`](Self::displaced).
    pub fn new(mean: R, sd: R) -> Result<Self> {
        Self::checked("LogNormal::new", mean, sd, R::zero(), R::one())
    }

    /// The distribution of `displacement + scale·eˣ`.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if `sd` is negative, `scale` is not
    /// positive, or the value at `x = mean + 10·sd` overflows.
    pub fn displaced(mean: R, sd: R, displacement: R, scale: R) -> Result<Self> {
        Self::checked("LogNormal::displaced", mean, sd, displacement, scale)
    }

    fn checked(name: &str, mean: R, sd: R, displacement: R, scale: R) -> Result<Self> {
        check_normal(name, mean, sd)?;
        // The margin covers the rounding of `x`.
        let largest = (mean.into() + REACH * sd.into()).exp() * 1.001;
        let value = displacement.abs().into() + scale.into() * largest;
        ensure!(
            scale > R::zero() && fits::<R>(largest) && fits::<R>(value),
            InvalidArgument,
            "{name}: `mean` is {mean:?}, `sd` is {sd:?}, `displacement` is {displacement:?} and \
             `scale` is {scale:?}; `scale` must be positive, and the value at `mean + 10·sd` finite"
        );
        let [mean, sd, displacement, scale] = [mean, sd, displacement, scale].map(Into::into);
        Self::of(DistributionSpec::LogNormal { mean, sd, displacement, scale })
    }
}

impl<R: Real> Exponential<R> {
    /// The distribution whose mean is `1 / rate`.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless `rate` and `46 / rate` are
    /// positive and finite.
    pub fn new(rate: R) -> Result<Self> {
        ensure!(
            rate > R::zero() && rate.is_finite() && fits::<R>(46.0 / rate.into()),
            InvalidArgument,
            "Exponential::new: `rate` is {rate:?}; it and `46 / rate` must be positive and finite"
        );
        Self::of(DistributionSpec::Exponential { rate: rate.into() })
    }
}

impl<R: Real> Gamma<R> {
    /// The distribution whose mean is `shape·scale`.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless `shape` lies between 10⁻³⁰⁰
    /// and 10³⁰⁰, and `(shape + 10·√shape + 80)·scale` is positive and finite.
    pub fn new(shape: R, scale: R) -> Result<Self> {
        let shape = check_shape("Gamma::new", "shape", shape)?;
        // The margin covers rounding, where the spread is smaller than that.
        let largest = (shape + REACH * shape.sqrt() + 80.0) * (1.0 + 1e-14) * scale.into();
        ensure!(
            scale > R::zero() && fits::<R>(largest),
            InvalidArgument,
            "Gamma::new: `shape` is {shape:?} and `scale` is {scale:?}, and \
             `(shape + 10·√shape + 80)·scale` must be positive and finite"
        );
        Self::of(DistributionSpec::Gamma { shape, scale: scale.into() })
    }
}

impl<R: Real> Beta<R> {
    /// The distribution on [0, 1] whose mean is `a / (a + b)`.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless both lie between 10⁻³⁰⁰ and 10³⁰⁰.
    pub fn new(a: R, b: R) -> Result<Self> {
        let name = "Beta::new";
        Self::of(DistributionSpec::Beta {
            a: check_shape(name, "a", a)?,
            b: check_shape(name, "b", b)?,
        })
    }
}

impl<R: Real> ChiSquare<R> {
    /// The distribution with these degrees of freedom.
    ///
    /// # Errors
    /// As for [`Gamma::new`].
    pub fn new(df: R) -> Result<Self> {
        let gamma = Gamma::new(df * R::nearest(0.5), R::nearest(2.0));
        Self::of(
            gamma
                .map_err(|cause| {
                    error::within(format_args!("ChiSquare::new: `df` is {df:?}"), cause)
                })?
                .spec,
        )
    }
}

impl<R: Real> StudentT<R> {
    /// The distribution with these degrees of freedom. Far below 1 it has values beyond the type's range, which
    /// become the largest finite ones.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless `df` lies between 10⁻³⁰⁰ and 10³⁰⁰.
    pub fn new(df: R) -> Result<Self> {
        Self::of(DistributionSpec::StudentT {
            df: check_shape("StudentT::new", "df", df)?,
            largest: R::max_value().into(),
        })
    }
}

/// More than any standard exponential value.
const EXPONENTIAL_REACH: f64 = 46.0;

/// A row has a distribution, and more than the size of any of its standard values.
macro_rules! located {
    ($($Name:ident $bound:literal $reach:expr;)*) => {$(
        impl<R: Real> $Name<R> {
            /// The distribution of `location + scale·x`, for a standard `x`.
            ///
            /// # Errors
            #[doc = concat!("[`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless `scale` is positive, and `|location| + ", $bound, "·scale` is finite.")]
            pub fn new(location: R, scale: R) -> Result<Self> {
                ensure!(
                    scale > R::zero() && fits::<R>(location.abs().into() + $reach * scale.into()),
                    InvalidArgument,
                    "{}::new: `location` is {location:?} and `scale` is {scale:?}; `scale` must be positive, and \
                     `|location| + {}·scale` finite",
                    stringify!($Name),
                    $bound
                );
                Self::of(DistributionSpec::$Name { location: location.into(), scale: scale.into() })
            }
        }
    )*};
}

located! {
    Cauchy "1.2e19" 1.2e19;
    Laplace "46" EXPONENTIAL_REACH;
    Gumbel "46" EXPONENTIAL_REACH;
}

impl<R: Real> Weibull<R> {
    /// The distribution of `scale·x^(1/shape)`, for a standard exponential `x`.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless both are positive and finite, and so are
    /// `46^(1/shape)` and `scale` times that.
    pub fn new(shape: R, scale: R) -> Result<Self> {
        let reach = EXPONENTIAL_REACH.powf(shape.into().recip());
        ensure!(
            shape > R::zero()
                && shape.is_finite()
                && scale > R::zero()
                && fits::<R>(reach * scale.into().max(1.0)),
            InvalidArgument,
            "Weibull::new: `shape` is {shape:?} and `scale` is {scale:?}; both must be positive, and \
             `max(scale, 1)·46^(1/shape)` finite"
        );
        Self::of(DistributionSpec::Weibull { shape: shape.into(), scale: scale.into() })
    }
}

impl<R: Real> Rayleigh<R> {
    /// The distribution whose mode is `scale`, as in NumPy.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless `10·scale` is positive and finite.
    pub fn new(scale: R) -> Result<Self> {
        ensure!(
            scale > R::zero() && fits::<R>(REACH * scale.into()),
            InvalidArgument,
            "Rayleigh::new: `scale` is {scale:?}, and `10·scale` must be positive and finite"
        );
        Self::of(DistributionSpec::Rayleigh { scale: scale.into() })
    }
}
