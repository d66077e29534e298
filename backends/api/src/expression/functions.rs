//! The table of element-wise functions.

use crate::ElementType;

/// Gives a macro the table of functions, from which come [`Operation`], the public functions and the
/// methods of expressions. A backend defines each under the name of its variant.
///
/// A row has the variant, the function with its arguments, the types that it takes, `-> Part` if a
/// complex argument gives a real result, and the method. That is `.` for one of the function's name,
/// and `_` where an operator serves.
#[macro_export]
macro_rules! elementwise_functions {
    ($then:ident) => {
        $then! {
            /// `z = x + y`
            Add add(x, y) Numeric, _;
            /// `z = x − y`
            #[doc(alias = "subtract")]
            Sub sub(x, y) Numeric, _;
            /// `z = x·y`
            #[doc(alias("multiply", "hadamard"))]
            Mul mul(x, y) Numeric, _;
            /// `z = x / y`. A complex division by zero gives NaN. Integers round towards zero, as
            /// Rust's do, and give zero for a division by zero.
            #[doc(alias = "divide")]
            Div div(x, y) Numeric, _;
            /// `z = x / y`, or zero where `y` is zero. An iteration that has converged can go on safely with it.
            DivOrZero div_or_zero(x, y) Numeric, .;
            /// `z = ⌊x / y⌋`, which goes with [`remainder`]. An integer division by zero gives zero.
            FloorDivide floor_divide(x, y) Ordered, .;
            /// `z` = what is left of `x` after a division by `y`, with the sign of `y`. A `y` of zero
            /// gives NaN, or the integer zero.
            Remainder remainder(x, y) Ordered, .;
            /// [`remainder`] with the sign of `x`. In an expression it is Rust's `%`.
            Fmod fmod(x, y) Ordered, _;
            /// `z = x·y + w`, rounded once if they are real.
            #[doc(alias = "fma")]
            MulAdd mul_add(x, y, w) Numeric, .;
            /// `z = −x`
            Negative negative(x) Numeric, _;
            /// `z = x·x`
            Square square(x) Numeric, .;
            /// `z = x` where the real part of `condition` is above zero, and elsewhere `z = y`.
            #[doc(alias = "where")]
            Select select(condition, x, y) Numeric, .;
            /// `z` = the smaller of `x` and `y`, or NaN if either is.
            Min min(x, y) Ordered, minimum;
            /// `z` = the larger of `x` and `y`, or NaN if either is.
            Max max(x, y) Ordered, maximum;
            /// `z = min(max(x, lo), hi)`
            #[doc(alias = "clamp")]
            Clip clip(x, lo, hi) Ordered, .;

            /// `z = 1` where `x = y`, and elsewhere 0.
            Equal equal(x, y) Numeric, .;
            /// `z = 1` where `x ≠ y`, as it is if either is NaN, and elsewhere 0.
            NotEqual not_equal(x, y) Numeric, .;
            /// `z = 1` where `x < y`, and elsewhere 0.
            Less less(x, y) Ordered, .;
            /// `z = 1` where `x ≤ y`, and elsewhere 0.
            LessEqual less_equal(x, y) Ordered, .;
            /// `z = 1` where `x > y`, and elsewhere 0.
            Greater greater(x, y) Ordered, .;
            /// `z = 1` where `x ≥ y`, and elsewhere 0.
            GreaterEqual greater_equal(x, y) Ordered, .;
            /// `z = 1` where no part of `x` is infinite or NaN, and elsewhere 0.
            #[doc(alias = "isfinite")]
            IsFinite is_finite(x) Scalar, .;
            /// `z = 1` where a part of `x` is NaN, and elsewhere 0.
            #[doc(alias = "isnan")]
            IsNan is_nan(x) Scalar, .;

            /// `z = |x|`, which is real. It is NaN if either part is.
            Abs abs(x) Numeric -> Part, .;
            /// `z` = the real part of `x`.
            Real real(x) Scalar -> Part, .;
            /// `z` = the imaginary part of `x`.
            Imag imag(x) Scalar -> Part, .;
            /// `z` = the angle of `x`, from −π to π.
            #[doc(alias = "angle")]
            Arg arg(x) Scalar -> Part, .;
            /// `z` = the complex conjugate of `x`.
            Conj conj(x) Numeric, conjugate;
            /// `z = x / |x|`, or zero where `x` is.
            Sign sign(x) Numeric, .;
            /// `z` = the size of `x` with the sign of `y`.
            Copysign copysign(x, y) Real, .;

            /// `z` = the largest integer that is not above `x`.
            Floor floor(x) Real, .;
            /// `z` = the smallest integer that is not below `x`.
            Ceil ceil(x) Real, .;
            /// `z` = the integer next to `x` on the side of zero.
            Trunc trunc(x) Real, .;
            /// `z` = the integer nearest to `x`. As in NumPy, a tie goes to the even one.
            #[doc(alias = "rint")]
            Round round(x) Real, .;

            /// `z = √x`. A negative real number gives NaN, and a complex one its principal root.
            Sqrt sqrt(x) Scalar, .;
            /// `z = ∛x`
            Cbrt cbrt(x) Real, .;
            /// `z = √(x² + y²)`, which overflows only if the result does.
            Hypot hypot(x, y) Real, .;
            /// `z = xʸ`. A negative real `x` gives NaN unless `y` is whole, and a negative power of an
            /// integer is rounded towards zero.
            #[doc(alias("power", "powf"))]
            Pow pow(x, y) Numeric, .;
            /// `z = eˣ`
            Exp exp(x) Scalar, .;
            /// `z = eˣ − 1`, which keeps its digits for a small `x`.
            Expm1 expm1(x) Real, .;
            /// `z = ln x`. A negative real number gives NaN, and a complex one its principal value.
            #[doc(alias = "ln")]
            Log log(x) Scalar, .;
            /// `z = ln(1 + x)`, which keeps its digits for a small `x`.
            Log1p log1p(x) Real, .;
            /// `z = log₂ x`
            Log2 log2(x) Real, .;
            /// `z = log₁₀ x`
            Log10 log10(x) Real, .;

            /// `z = sin x`
            Sin sin(x) Scalar, .;
            /// `z = cos x`
            Cos cos(x) Scalar, .;
            /// `z = tan x`
            Tan tan(x) Scalar, .;
            /// `z = sin⁻¹ x`
            #[doc(alias = "arcsin")]
            Asin asin(x) Scalar, .;
            /// `z = cos⁻¹ x`
            #[doc(alias = "arccos")]
            Acos acos(x) Scalar, .;
            /// `z = tan⁻¹ x`
            #[doc(alias = "arctan")]
            Atan atan(x) Scalar, .;
            /// `z` = the angle of the point `(x, y)`, from −π to π.
            #[doc(alias = "arctan2")]
            Atan2 atan2(y, x) Real, .;
            /// `z = sinh x`
            Sinh sinh(x) Scalar, .;
            /// `z = cosh x`
            Cosh cosh(x) Scalar, .;
            /// `z = tanh x`
            Tanh tanh(x) Scalar, .;
            /// `z = sinh⁻¹ x`
            #[doc(alias = "arcsinh")]
            Asinh asinh(x) Scalar, .;
            /// `z = cosh⁻¹ x`
            #[doc(alias = "arccosh")]
            Acosh acosh(x) Scalar, .;
            /// `z = tanh⁻¹ x`
            #[doc(alias = "arctanh")]
            Atanh atanh(x) Scalar, .;

            /// `z` = the error function of `x`.
            Erf erf(x) Real, .;
            /// `z = 1 − erf x`, which keeps its digits for a large `x`.
            Erfc erfc(x) Real, .;
            /// `z = erf⁻¹ x`, which is infinite at ±1 and NaN beyond.
            Erfinv erfinv(x) Real, .;
            /// `z = ln |Γ(x)|`
            #[doc(alias = "gammaln")]
            Lgamma lgamma(x) Real, .;
        }
    };
}

macro_rules! takes {
    (Numeric, $ty:ident) => {
        $ty.is_integer() || $ty.part().is_real()
    };
    (Ordered, $ty:ident) => {
        $ty.is_integer() || $ty.is_real()
    };
    (Scalar, $ty:ident) => {
        $ty.part().is_real()
    };
    (Real, $ty:ident) => {
        $ty.is_real()
    };
}

macro_rules! operations {
    ($($(#[$doc:meta])* $Name:ident $name:ident($($x:ident),+) $Bound:ident $(-> $Part:ident)?, $method:tt;)*) => {
        /// A function of up to three elements of one type. The `elementwise` module defines each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[allow(missing_docs)]
        pub enum Operation {
            $($Name,)*
        }

        impl Operation {
            /// All of them.
            pub const ALL: &[Operation] = &[$(Operation::$Name),*];

            /// The name of its public function.
            pub fn name(self) -> &'static str {
                match self {
                    $(Operation::$Name => stringify!($name),)*
                }
            }

            /// The number of its arguments.
            #[inline]
            pub fn arity(self) -> usize {
                match self {
                    $(Operation::$Name => [$(stringify!($x)),+].len(),)*
                }
            }

            /// The type of its result, if it takes arguments of this type.
            #[inline]
            pub fn result_type(self, ty: ElementType) -> Option<ElementType> {
                let (takes, result) = match self {
                    $(Operation::$Name => (takes!($Bound, ty), [$(operations!(@ $Part ty),)? ty][0]),)*
                };
                takes.then_some(result)
            }
        }
    };
    (@ Part $ty:ident) => { $ty.part() };
}

elementwise_functions!(operations);
