// The functions of `mathmux_api::random::math`, operation for operation. The host gives each
// precision's polynomials and constants as macros.

// Laws that take 64-bit words compute in double, whatever their values are.
#if WORD_BYTES == 4
typedef float R;
typedef u32 Word;
constexpr int FRACTION_BITS = 23, TAIL_BITS = 9;
INLINE float fused(float a, float b, float c) { return fmaf(a, b, c); }
INLINE float root(float a) { return sqrtf(a); }
#else
typedef double R;
typedef u64 Word;
constexpr int FRACTION_BITS = 52, TAIL_BITS = 10;
INLINE double fused(double a, double b, double c) { return fma(a, b, c); }
INLINE double root(double a) { return sqrt(a); }
#endif

constexpr int BITS = 8 * WORD_BYTES;
constexpr Word HALF = Word(1) << (BITS - 1);
constexpr R ROUNDER = R(3ull << (FRACTION_BITS - 1));

INLINE Word to_bits(R value) { return bits_as<Word>(value); }
INLINE R from_bits(Word bits) { return bits_as<R>(bits); }
INLINE R magnitude(R value) { return from_bits(to_bits(value) & ~HALF); }

template <int N> INLINE R polynomial(const R (&coefficients)[N], R v) {
    R square = v * v, sums[2];
    sums[(N - 1) % 2] = coefficients[N - 1];
    sums[N % 2] = coefficients[N - 2];
#pragma unroll
    for (int power = N - 3; power >= 0; power--) sums[power % 2] = fused(sums[power % 2], square, coefficients[power]);
    return fused(sums[1], v, sums[0]);
}

INLINE R unit(Word word) { return R(word >> (BITS - 1 - FRACTION_BITS)) * (R(0.5) / R(1ull << FRACTION_BITS)); }

INLINE bool is_tail(Word word) { return (word < ~word ? word : ~word) < HALF >> TAIL_BITS; }

#if WORD_BYTES == 4
INLINE R halfway(i32 steps) { return fused(R(steps), 0x1p-31f, 0x1p-32f); }
INLINE R from_end(Word word) { return halfway(word < ~word ? word : ~word); }
INLINE R centred(Word word, R) { return halfway(word ^ HALF); }
#else
INLINE R from_end(Word word) { return R((word << 1 ^ Word((i64)word >> 63)) | 1) * 0x1p-64; }
INLINE R centred(Word word, R from_end) { return from_bits(to_bits(from_end - 1) ^ (word & HALF)); }
#endif

INLINE R binary_log(R value) {
    constexpr R COEFFICIENTS[] = LOG2;
    const Word root_half = to_bits(R(0.70710678118654752440)), one = to_bits(1);
    Word shifted = to_bits(value) + (one - root_half);
    R exponent = from_bits(to_bits(ROUNDER) | shifted >> FRACTION_BITS) - (ROUNDER + R(one >> FRACTION_BITS));
    R mantissa = from_bits((shifted & ((Word(1) << FRACTION_BITS) - 1)) + root_half);
#if WORD_BYTES == 4
    R f = mantissa - 1;
    return fused(f, polynomial(COEFFICIENTS, f), exponent);
#else
    R s = (mantissa - 1) / (mantissa + 1);
    return fused(s, polynomial(COEFFICIENTS, s * s), exponent);
#endif
}

INLINE R natural_log(R x) { return binary_log(x) * LN_2; }

INLINE R power_of_two(R rounded) { return from_bits((to_bits(rounded) << FRACTION_BITS) + to_bits(1)); }

INLINE R natural_exp(R x) {
    constexpr R COEFFICIENTS[] = EXP;
    x = x < EXP_FLOOR ? EXP_FLOOR : x;
    R n = fused(x, LOG2_E, ROUNDER) - ROUNDER;
    R r = fused(n, -LN_2_REST, fused(n, -LN_2, x));
    R near_one = fused(r * r, polynomial(COEFFICIENTS, r), r) + 1;
    R half = fused(n, R(0.5), ROUNDER);
    return near_one * power_of_two(half) * power_of_two(n - (half - ROUNDER) + ROUNDER);
}

INLINE R exponential(Word word) {
    R near = from_end(word) * R(0.5), far = 1 - near;
    R x = word & HALF ? near : far, rest = word & HALF ? far : near;
    return fused(binary_log(x), -LN_2, rest - (1 - x));
}

INLINE R normal(Word word) {
    constexpr R CENTRAL_COEFFICIENTS[] = CENTRAL, TAIL_COEFFICIENTS[] = TAIL;
    R p = from_end(word), x = centred(word, p), log = binary_log(p * (2 - p));
    if (is_tail(word)) return x * polynomial(TAIL_COEFFICIENTS, root(-log) - TAIL_SHIFT);
    return x * polynomial(CENTRAL_COEFFICIENTS, -CENTRAL_SHIFT - log);
}

INLINE R log_remainder(R t) {
    constexpr R COEFFICIENTS[] = LOG_REMAINDER;
    R square = t * t;
    if (magnitude(t) < SERIES_RADIUS) return -(square * square) * polynomial(COEFFICIENTS, t);
    return natural_log(1 + t) - t * (1 + t * (t * (R(1) / 3) - R(0.5)));
}
