// The functions of `mathmux_streams::math`, operation for operation. The host gives each
// precision's polynomials and constants as macros.

// Distributions that take 64-bit words compute in double, whatever their values are.
#if WORD_BYTES == 4
typedef float R;
typedef u32 Word;
constexpr int FRACTION_BITS = 23;
INLINE float fused(float a, float b, float c) { return fmaf(a, b, c); }
INLINE float magnitude(float a) { return fabsf(a); }
INLINE float root(float a) { return sqrtf(a); }
#else
typedef double R;
typedef u64 Word;
constexpr int FRACTION_BITS = 52;
INLINE double fused(double a, double b, double c) { return fma(a, b, c); }
INLINE double magnitude(double a) { return fabs(a); }
INLINE double root(double a) { return sqrt(a); }
#endif

constexpr int BITS = 8 * WORD_BYTES;
constexpr Word HALF = Word(1) << (BITS - 1);
constexpr R ROUNDER = R(3ull << (FRACTION_BITS - 1));

INLINE Word to_bits(R value) { return bits_as<Word>(value); }
INLINE R from_bits(Word bits) { return bits_as<R>(bits); }

// A float fits into an instruction. A double is quicker to load than to put together.
#if WORD_BYTES == 4
#define COEFFICIENTS static __device__ constexpr R
#else
#define COEFFICIENTS __constant__ R
#endif
COEFFICIENTS LOG2_TERMS[] = LOG2;
COEFFICIENTS CENTRAL_TERMS[] = CENTRAL;
COEFFICIENTS TAIL_TERMS[] = TAIL;

#define EACH_VALUE _Pragma("unroll") for (int v = 0; v < N; v++)

// At N places at once, which share the loading of each coefficient.
template <int N, int TERMS> INLINE void polynomials(const R (&terms)[TERMS], const R* x, R* out) {
    constexpr int CHAINS = TERMS <= SHORT_POLYNOMIAL ? 1 : 2;
    R sums[2][N];
#pragma unroll
    for (int power = TERMS - 1; power >= 0; power--) {
        R* sum = sums[power % CHAINS];
        EACH_VALUE sum[v] = power + CHAINS >= TERMS ? terms[power] : fused(sum[v], CHAINS == 1 ? x[v] : x[v] * x[v], terms[power]);
    }
    EACH_VALUE out[v] = CHAINS == 1 ? sums[0][v] : fused(sums[1][v], x[v], sums[0][v]);
}

template <int TERMS> INLINE R polynomial(const R (&terms)[TERMS], R x) {
    polynomials<1>(terms, &x, &x);
    return x;
}

INLINE R unit(Word word) { return R(word >> (BITS - 1 - FRACTION_BITS)) * (R(0.5) / R(1ull << FRACTION_BITS)); }

#if WORD_BYTES == 4
INLINE R from_end(Word word) { return fused(R((i32)word), 0x1p-31f, 0x1p-32f); }
INLINE R centred(Word word) { return from_end(word ^ HALF); }
#else
INLINE R from_end(Word word) { return fused(R((i64)word), 0x1p-63, 0x1p-64); }
INLINE R centred(Word word) { return from_end(word) - from_bits(to_bits(1) | (word & HALF)); }
#endif

template <int N> INLINE void binary_logs(R* x, R offset) {
    const Word root_half = to_bits(R(0.70710678118654752440)), one = to_bits(1);
    R exponent[N], sum[N];
    EACH_VALUE {
        Word shifted = to_bits(x[v]) + (one - root_half);
        exponent[v] = from_bits(to_bits(ROUNDER) | shifted >> FRACTION_BITS) - (ROUNDER + R(one >> FRACTION_BITS) - offset);
        R mantissa = from_bits((shifted & ((Word(1) << FRACTION_BITS) - 1)) + root_half);
        x[v] = WORD_BYTES == 4 ? mantissa - 1 : (mantissa - 1) / (mantissa + 1);
    }
    EACH_VALUE sum[v] = WORD_BYTES == 4 ? x[v] : x[v] * x[v];
    polynomials<N>(LOG2_TERMS, sum, sum);
    EACH_VALUE x[v] = fused(x[v], sum[v], exponent[v]);
}

INLINE R binary_log(R x) {
    binary_logs<1>(&x, 0);
    return x;
}

INLINE R natural_log(R x) { return binary_log(x) * LN_2; }

INLINE R power_of_two(R rounded) { return from_bits((to_bits(rounded) << FRACTION_BITS) + to_bits(1)); }

INLINE R natural_exp(R x) {
    constexpr R TERMS[] = EXP;
    x = x < EXP_FLOOR ? EXP_FLOOR : x;
    R n = fused(x, LOG2_E, ROUNDER) - ROUNDER;
    R r = fused(n, -LN_2_REST, fused(n, -LN_2, x));
    R near_one = fused(r * r, polynomial(TERMS, r), r) + 1;
    R half = fused(n, R(0.5), ROUNDER);
    return near_one * power_of_two(half) * power_of_two(n - (half - ROUNDER) + ROUNDER);
}

INLINE R negated_log(R x, R rest) { return fused(binary_log(x), -LN_2, rest - (1 - x)); }

INLINE R with_sign_of(R size, R sign) { return from_bits((to_bits(size) & ~HALF) | (to_bits(sign) & HALF)); }

INLINE R exponential(Word word) {
    R near = magnitude(from_end(word)) * R(0.5), far = 1 - near;
    return negated_log(word & HALF ? near : far, word & HALF ? far : near);
}

INLINE R cauchy(Word word) {
    constexpr R SINE_TERMS[] = SINE, COSINE_TERMS[] = COSINE;
    R x = centred(word), near = magnitude(from_end(word));
    bool is_central = magnitude(x) < near;
    R angle = (is_central ? magnitude(x) : near) * (TAU / 4), square = angle * angle;
    R sine = fused(angle * square, polynomial(SINE_TERMS, square), angle), cosine = fused(square, polynomial(COSINE_TERMS, square), R(1));
    return with_sign_of((is_central ? sine : cosine) / (is_central ? cosine : sine), x);
}

INLINE R laplace(Word word) { return with_sign_of(negated_log(magnitude(from_end(word)), magnitude(centred(word))), centred(word)); }

// Several at once, so that they also share the look for the tails.
template <int N> INLINE void normals(const Word* words, R* z) {
    // The leading bits of a number that is positive, as an integer, compare as it does.
    auto rank = [](R value) { return (i32)(to_bits(value) >> (BITS - 32)); };
    R x[N], log[N];
    EACH_VALUE {
        R near = magnitude(from_end(words[v]));
        x[v] = centred(words[v]), log[v] = fused(near, magnitude(x[v]), near);
    }
    binary_logs<N>(log, CENTRAL_SHIFT);
    i32 farthest = 0;
    EACH_VALUE log[v] = -log[v], farthest = rank(log[v]) > farthest ? rank(log[v]) : farthest;
    polynomials<N>(CENTRAL_TERMS, log, z);
    if (farthest >= rank(TAIL_START)) {
        EACH_VALUE if (log[v] >= TAIL_START) z[v] = polynomial(TAIL_TERMS, root(log[v] + CENTRAL_SHIFT) - TAIL_SHIFT);
    }
    EACH_VALUE z[v] *= x[v];
}

INLINE R log_remainder(R t) {
    constexpr R TERMS[] = LOG_REMAINDER;
    R square = t * t;
    if (magnitude(t) < SERIES_RADIUS) return -(square * square) * polynomial(TERMS, t);
    return natural_log(1 + t) - t * (1 + t * (t * (R(1) / 3) - R(0.5)));
}

INLINE R stirling_log_poisson(R k, R mean) {
    constexpr R TERMS[] = STIRLING;
    R t = (k - mean) / mean;
    R deviance = t * t * (R(0.5) + t * (t / 3 - R(1) / 6)) + (1 + t) * log_remainder(t);
    R stirling = polynomial(TERMS, 1 / (k * k)) / k;
    return R(-0.5) * natural_log(TAU * k) - stirling - mean * deviance;
}

INLINE R log_poisson(R k, R mean) {
    if (k >= STIRLING_START) return stirling_log_poisson(k, mean);
    R factorial = 1;
    for (R factor = k; factor > 1; factor -= 1) factorial *= factor;
    return k * natural_log(mean) - natural_log(factorial) - mean;
}
