// The functions of one element, under the names of their operations. Those that are not the device's own
// have the same formulas as on the CPU.

namespace elements {

// `f` is the suffix that the device's library has for `R`.
#define REALS(define, ...) define(float, f, __VA_ARGS__) define(double, , __VA_ARGS__)
#define UNARY(R, f, Name, name) INLINE R Name(R x) { return ::name##f(x); }
#define BINARY(R, f, Name, name) INLINE R Name(R x, R y) { return ::name##f(x, y); }

REALS(UNARY, Abs, fabs) REALS(UNARY, Floor, floor) REALS(UNARY, Ceil, ceil) REALS(UNARY, Trunc, trunc) REALS(UNARY, Round, rint)
REALS(UNARY, Sqrt, sqrt) REALS(UNARY, Cbrt, cbrt) REALS(UNARY, Exp, exp) REALS(UNARY, Expm1, expm1)
REALS(UNARY, Log, log) REALS(UNARY, Log1p, log1p) REALS(UNARY, Log2, log2) REALS(UNARY, Log10, log10)
REALS(UNARY, Sin, sin) REALS(UNARY, Cos, cos) REALS(UNARY, Tan, tan)
REALS(UNARY, Asin, asin) REALS(UNARY, Acos, acos) REALS(UNARY, Atan, atan)
REALS(UNARY, Sinh, sinh) REALS(UNARY, Cosh, cosh) REALS(UNARY, Tanh, tanh)
REALS(UNARY, Asinh, asinh) REALS(UNARY, Acosh, acosh) REALS(UNARY, Atanh, atanh)
REALS(UNARY, Erf, erf) REALS(UNARY, Erfc, erfc) REALS(UNARY, Lgamma, lgamma)
REALS(BINARY, Atan2, atan2) REALS(BINARY, Copysign, copysign) REALS(BINARY, Fmod, fmod)
REALS(BINARY, Pow, pow)

// CUDA's can round the largest finite number up to infinity.
#define HYPOT(R, f, ...) \
    INLINE R Hypot(R x, R y) { \
        const R length = ::hypot##f(x, y), large = Abs(x) < Abs(y) ? Abs(y) : Abs(x), small = Abs(x) < Abs(y) ? x : y; \
        if (length - length == 0 || large - large != 0 || small - small != 0) return length; \
        return large * Sqrt(1 + (small / large) * (small / large)); \
    }
REALS(HYPOT, )

#define ARITHMETIC(R, f, ...) \
    INLINE R Add(R x, R y) { return x + y; } \
    INLINE R Sub(R x, R y) { return x - y; } \
    INLINE R Mul(R x, R y) { return x * y; } \
    INLINE R Div(R x, R y) { return x / y; } \
    INLINE R Negative(R x) { return -x; } \
    INLINE R MulAdd(R x, R y, R w) { return ::fma##f(x, y, w); } \
    INLINE R Remainder(R x, R y) { \
        R rest = Fmod(x, y); \
        return rest != 0 && (rest < 0) != (y < 0) ? rest + y : Copysign(rest, y); \
    } \
    INLINE R FloorDivide(R x, R y) { \
        R rest = Fmod(x, y), quotient = Round((x - rest) / y) - R(rest != 0 && (rest < 0) != (y < 0)); \
        return y == 0 ? x / y : quotient == 0 ? Copysign(quotient, x / y) : quotient; \
    }
REALS(ARITHMETIC, )

// Integers, which wrap around.
template <class I> INLINE I Add(I x, I y) { return I((u64)x + (u64)y); }
template <class I> INLINE I Sub(I x, I y) { return I((u64)x - (u64)y); }
template <class I> INLINE I Mul(I x, I y) { return I((u64)x * (u64)y); }
template <class I> INLINE I Negative(I x) { return I(-(u64)x); }
template <class I> INLINE I Abs(I x) { return x < 0 ? Negative(x) : x; }
template <class I> INLINE I Div(I x, I y) { return y == 0 ? 0 : y < 0 && y == I(-1) ? Negative(x) : I(x / y); }
template <class I> INLINE I Fmod(I x, I y) { return y == 0 ? 0 : Sub(x, Mul(Div(x, y), y)); }
template <class I> INLINE bool is_across(I rest, I y) { return rest != 0 && (rest < 0) != (y < 0); }
template <class I> INLINE I FloorDivide(I x, I y) { return Div(x, y) - is_across(Fmod(x, y), y); }
template <class I> INLINE I Remainder(I x, I y) { return Fmod(x, y) + (is_across(Fmod(x, y), y) ? y : 0); }

template <class I> INLINE I Pow(I x, I y) {
    if (y < 0) return x != 1 && x != I(-1) ? 0 : y & 1 ? x : 1;
    I power = 1;
    for (; y > 0; y >>= 1, x = Mul(x, x))
        if (y & 1) power = Mul(power, x);
    return power;
}

// Integers and real numbers alike.
template <class V> INLINE V Min(V x, V y) { return x < y || x != x ? x : y; }
template <class V> INLINE V Max(V x, V y) { return x > y || x != x ? x : y; }
template <class V> INLINE V Equal(V x, V y) { return x == y; }
template <class V> INLINE V NotEqual(V x, V y) { return x != y; }
template <class V> INLINE V Less(V x, V y) { return x < y; }
template <class V> INLINE V LessEqual(V x, V y) { return x <= y; }
template <class V> INLINE V Sign(V x) { return x != x ? x : V((x > 0) - (x < 0)); }
template <class V> INLINE V IsFinite(V x) { return x - x == 0; }
template <class V> INLINE V Real(V x) { return x; }
template <class V> INLINE V Imag(V) { return 0; }

// Complex numbers.
#define COMPLEX template <class P> INLINE Complex<P>
template <class P> INLINE P Real(Complex<P> x) { return x.re; }
template <class P> INLINE P Imag(Complex<P> x) { return x.im; }
COMPLEX Conj(Complex<P> x) { return {x.re, -x.im}; }
COMPLEX Negative(Complex<P> x) { return {-x.re, -x.im}; }
COMPLEX Add(Complex<P> x, Complex<P> y) { return {x.re + y.re, x.im + y.im}; }
COMPLEX Sub(Complex<P> x, Complex<P> y) { return {x.re - y.re, x.im - y.im}; }
#if IS_CPU
// OpenCL's compiler for CPUs fuses a complex product in some kernels and not in others, unless it cannot see one.
COMPLEX Mul(Complex<P> x, Complex<P> y) {
    volatile P of_reals = x.re * y.re, of_imags = x.im * y.im;
    return {of_reals - of_imags, x.re * y.im + x.im * y.re};
}
#else
COMPLEX Mul(Complex<P> x, Complex<P> y) { return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re}; }
#endif
COMPLEX Equal(Complex<P> x, Complex<P> y) { return {P(x.re == y.re && x.im == y.im), 0}; }
COMPLEX NotEqual(Complex<P> x, Complex<P> y) { return {P(x.re != y.re || x.im != y.im), 0}; }
COMPLEX IsFinite(Complex<P> x) { return {IsFinite(x.re) * IsFinite(x.im), 0}; }

COMPLEX Div(Complex<P> x, Complex<P> y) {
    if (Abs(y.re) < Abs(y.im)) x = {x.im, -x.re}, y = {y.im, -y.re};
    P ratio = y.im / y.re, size = y.re + y.im * ratio;
    return {(x.re + x.im * ratio) / size, (x.im - x.re * ratio) / size};
}

template <class P> INLINE P Abs(Complex<P> x) {
    P re = Abs(x.re), im = Abs(x.im), large = re > im ? re : im, ratio = (re > im ? im : re) / large;
    return ratio == ratio ? large * Sqrt(1 + ratio * ratio) : re + im;
}

COMPLEX Sqrt(Complex<P> x) {
    P large = Sqrt(Abs(x.re) / 2 + Abs(x) / 2), small = large == 0 ? x.im : x.im / large / 2;
    return x.re < 0 ? Complex<P>{Abs(small), Copysign(large, x.im)} : Complex<P>{large, small};
}

COMPLEX Exp(Complex<P> x) {
    P size = Exp(x.re);
    return x.im == 0 ? Complex<P>{size, x.im} : Complex<P>{size * Cos(x.im), size * Sin(x.im)};
}

COMPLEX Log(Complex<P> x) { return {Log(Abs(x)), Atan2(x.im, x.re)}; }

// Any type.
template <class V> INLINE V Conj(V x) { return x; }
template <class V> INLINE V MulAdd(V x, V y, V w) { return Add(Mul(x, y), w); }
template <class V> INLINE V DivOrZero(V x, V y) { return Real(y) == 0 && Imag(y) == 0 ? V{} : Div(x, y); }
template <class V> INLINE V Select(V condition, V x, V y) { return Real(condition) > 0 ? x : y; }
template <class V> INLINE auto Arg(V x) { return Atan2(Imag(x), Real(x)); }

// The host gives the polynomials of the random streams' normal quantile to a program that needs them.
#ifdef QUANTILE_f32
template <class R, int TERMS> INLINE R horner(const R (&terms)[TERMS], R x) {
    R sum = terms[TERMS - 1];
#pragma unroll
    for (int power = TERMS - 2; power >= 0; power--) sum = MulAdd(sum, x, terms[power]);
    return sum;
}

#define ERFINV(R) \
    INLINE R Erfinv(R x) { \
        QUANTILE_##R \
        R depth = -Log2((1 - x) * (1 + x)); \
        R ratio = depth - CENTRAL_SHIFT < TAIL_START ? horner(CENTRAL, depth - CENTRAL_SHIFT) : horner(TAIL, Sqrt(depth) - TAIL_SHIFT); \
        return x * (Abs(x) == 1 ? depth : ratio * R(0.70710678118654752440)); \
    }
ERFINV(f32) ERFINV(f64)
#endif

}
