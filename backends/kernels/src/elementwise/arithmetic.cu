
// The functions of one element, by the same formulas as on the CPU.

#if PART_BYTES == 4
#define MATH(name) name##f
#else
#define MATH(name) name
#endif

#if IS_COMPLEX
INLINE T operator-(T x, T y) { return {x.re - y.re, x.im - y.im}; }

INLINE T operator/(T x, T y) {
    if (MATH(fabs)(y.re) < MATH(fabs)(y.im)) x = {x.im, -x.re}, y = {y.im, -y.re};
    Part ratio = y.im / y.re, size = y.re + y.im * ratio;
    return {(x.re + x.im * ratio) / size, (x.im - x.re * ratio) / size};
}

INLINE Part modulus(T x) {
    Part re = MATH(fabs)(x.re), im = MATH(fabs)(x.im);
    Part large = re > im ? re : im, ratio = (re > im ? im : re) / large;
    return ratio == ratio ? large * MATH(sqrt)(1 + ratio * ratio) : re + im;
}

INLINE T multiply_add(T x, T y, T w) { return x * y + w; }

INLINE T root(T x) {
    Part large = MATH(sqrt)(MATH(fabs)(x.re) / 2 + modulus(x) / 2), small = large == 0 ? x.im : x.im / large / 2;
    return x.re < 0 ? T{MATH(fabs)(small), MATH(copysign)(large, x.im)} : T{large, small};
}

INLINE T exponential(T x) {
    Part size = MATH(exp)(x.re);
    return x.im == 0 ? T{size, x.im} : T{size * MATH(cos)(x.im), size * MATH(sin)(x.im)};
}

INLINE T logarithm(T x) { return {MATH(log)(modulus(x)), MATH(atan2)(x.im, x.re)}; }
#else
INLINE Part modulus(T x) { return MATH(fabs)(x); }
INLINE T multiply_add(T x, T y, T w) { return MATH(fma)(x, y, w); }
INLINE T root(T x) { return MATH(sqrt)(x); }
INLINE T exponential(T x) { return MATH(exp)(x); }
INLINE T logarithm(T x) { return MATH(log)(x); }
#endif

INLINE void fetch(T (&values)[STRIP], const Operand& v, const Slot& constant, const Strip& strip) {
    if (v.origin) load(values, v, strip);
    else EACH_IN_STRIP(u) values[u] = constant.value;
}

INLINE T read(T value, const Operand& v) { return v.conj ? conjugate(value) : value; }

// The compiler drops the loads of an input that is not used.
#define FUNCTION(name, Output, value) \
    KERNEL(arithmetic_##name, Strips) { \
        each_strip(a, [&](const Strip& strip) { \
            T xs[STRIP], ys[STRIP], ws[STRIP]; \
            fetch(xs, a.x, a.constants[0], strip); \
            fetch(ys, a.y, a.constants[1], strip); \
            fetch(ws, a.w, a.constants[2], strip); \
            store<Output>(a.z, strip, [&](u32 u) { \
                [[maybe_unused]] T x = read(xs[u], a.x), y = read(ys[u], a.y), w = read(ws[u], a.w); \
                return value; \
            }); \
        }); \
    }

FUNCTION(add, T, x + y)
FUNCTION(sub, T, x - y)
FUNCTION(mul, T, x * y)
FUNCTION(div, T, x / y)
FUNCTION(div_or_zero, T, is_zero(y) ? T{} : x / y)
FUNCTION(mul_add, T, multiply_add(x, y, w))
FUNCTION(select, T, real_part(x) > 0 ? y : w)
FUNCTION(abs, Part, modulus(x))
FUNCTION(conj, T, conjugate(x))
FUNCTION(sqrt, T, root(x))
FUNCTION(exp, T, exponential(x))
FUNCTION(log, T, logarithm(x))
#if !IS_COMPLEX
FUNCTION(min, T, x < y || x != x ? x : y)
FUNCTION(max, T, x > y || x != x ? x : y)
#endif
