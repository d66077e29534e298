// The random streams. Every value is bit for bit that of the scalar definition in `mathmux-api`,
// from which the host also takes the constants and the polynomials.

struct Fill {
    Part* out;
    u64 len;
    u64 block[2];
    u32 key[2];
    u64 word;
    double parameters[2];
};

constexpr int WORDS = PART_BYTES / 4;
// The values that one block of four words makes, which one thread stores at once.
constexpr int VALUES = 4 / WORDS;
struct alignas(16) Group { Part values[VALUES]; };

INLINE void philox(const Fill& a, u64 blocks_on, u32* x) {
    u64 low = a.block[0] + blocks_on, high = a.block[1] + (low < blocks_on);
    x[0] = (u32)low, x[1] = (u32)(low >> 32), x[2] = (u32)high, x[3] = (u32)(high >> 32);
#pragma unroll
    for (u32 round = 0; round < PHILOX_ROUNDS; round++) {
        u64 p = (u64)x[0] * PHILOX_MULTIPLIER_0, q = (u64)x[2] * PHILOX_MULTIPLIER_1;
        x[0] = (u32)(q >> 32) ^ x[1] ^ (a.key[0] + round * PHILOX_KEY_STEP_0);
        x[1] = (u32)q;
        x[2] = (u32)(p >> 32) ^ x[3] ^ (a.key[1] + round * PHILOX_KEY_STEP_1);
        x[3] = (u32)p;
    }
}

#if PART_BYTES == 4
typedef u32 Word;
typedef i32 Signed;
INLINE Word word_at(const u32* words) { return words[0]; }
#else
typedef u64 Word;
typedef i64 Signed;
INLINE Word word_at(const u32* words) { return words[0] | (u64)words[1] << 32; }
#endif

template <class Sampler> INLINE void fill(const Fill& a, Sampler sample) {
    bool aligned = (u64)a.out % sizeof(Group) == 0;
    GRID_STRIDE(group, x, (a.len + VALUES - 1) / VALUES) {
        u32 words[4];
        philox(a, group, words);
        if (a.word != 0) {
            u32 next[4];
            philox(a, group + 1, next);
#pragma unroll
            for (u32 shift = 0; shift < 3; shift++) {
                if (shift < a.word) words[0] = words[1], words[1] = words[2], words[2] = words[3], words[3] = next[shift];
            }
        }
        Group made;
#pragma unroll
        for (int v = 0; v < VALUES; v++) made.values[v] = sample(word_at(words + v * WORDS));
        if (aligned && group < a.len / VALUES) {
            ((Group*)a.out)[group] = made;
        } else {
#pragma unroll
            for (int v = 0; v < VALUES; v++) {
                if (group * VALUES + v < a.len) a.out[group * VALUES + v] = made.values[v];
            }
        }
    }
}

#if !IS_SCALAR

KERNEL(random_bits, Fill) { fill(a, [](Word word) { return word; }); }

#else

#if PART_BYTES == 4
constexpr int DIGITS = 24, TAIL_BITS = 9;
INLINE float fused(float a, float b, float c) { return fmaf(a, b, c); }
INLINE float root(float a) { return sqrtf(a); }
#else
constexpr int DIGITS = 53, TAIL_BITS = 10;
INLINE double fused(double a, double b, double c) { return fma(a, b, c); }
INLINE double root(double a) { return sqrt(a); }
#endif
constexpr int BITS = 8 * PART_BYTES;

INLINE Word to_bits(Part value) { return bits_as<Word>(value); }
INLINE Part from_bits(Word bits) { return bits_as<Part>(bits); }

template <int N> INLINE Part polynomial(const Part (&coefficients)[N], Part v) {
    Part square = v * v, sums[2];
    sums[(N - 1) % 2] = coefficients[N - 1];
    sums[N % 2] = coefficients[N - 2];
#pragma unroll
    for (int power = N - 3; power >= 0; power--) sums[power % 2] = fused(sums[power % 2], square, coefficients[power]);
    return fused(sums[1], v, sums[0]);
}

INLINE Part unit(Word word) { return (Part)(Signed)(word >> (BITS - DIGITS)) * (Part(1) / Part(1ull << DIGITS)); }

INLINE Part binary_log(Part value) {
    constexpr Part COEFFICIENTS[] = LOG2;
    constexpr int FRACTION_BITS = DIGITS - 1;
    constexpr Part INTEGERS = Part(1ull << FRACTION_BITS);
    const Word root_half = to_bits(Part(0.70710678118654752440)), one = to_bits(1);
    Word shifted = to_bits(value) + (one - root_half);
    Part exponent = from_bits(to_bits(INTEGERS) | shifted >> FRACTION_BITS) - (INTEGERS + Part(one >> FRACTION_BITS));
    Part mantissa = from_bits((shifted & ((Word(1) << FRACTION_BITS) - 1)) + root_half);
#if PART_BYTES == 4
    Part f = mantissa - 1;
    return fused(f, polynomial(COEFFICIENTS, f), exponent);
#else
    Part s = (mantissa - 1) / (mantissa + 1);
    return fused(s, polynomial(COEFFICIENTS, s * s), exponent);
#endif
}

INLINE Part normal(Word word) {
    constexpr Word HALF = Word(1) << (BITS - 1);
    constexpr Part STEP = Part(1) / Part(HALF), CENTRAL_COEFFICIENTS[] = CENTRAL, TAIL_COEFFICIENTS[] = TAIL;
    Word from_end = word < ~word ? word : ~word;
    Part x = fused((Part)(Signed)(word ^ HALF), STEP, STEP / 2);
    Part p = fused((Part)(Signed)from_end, STEP, STEP / 2);
    Part w = -binary_log(p * (2 - p));
    if (from_end < HALF >> TAIL_BITS) return x * polynomial(TAIL_COEFFICIENTS, root(w) - TAIL_SHIFT);
    return x * polynomial(CENTRAL_COEFFICIENTS, w - CENTRAL_SHIFT);
}

KERNEL(random_uniform, Fill) {
    Part lo = a.parameters[0], hi = a.parameters[1], width = hi - lo;
    Part largest = from_bits(hi > 0 ? to_bits(hi) - 1 : (to_bits(hi) | Word(1) << (BITS - 1)) + 1);
    fill(a, [=](Word word) {
        Part value = fused(unit(word), width, lo);
        return value < largest ? value : largest;
    });
}

KERNEL(random_normal, Fill) {
    Part mean = a.parameters[0], sd = a.parameters[1];
    fill(a, [=](Word word) { return fused(normal(word), sd, mean); });
}

#endif
