// What users' kernels call. Each function takes the words that one element of a fill takes, and gives its bits.

namespace mathmux {

#define METHOD __device__ inline
typedef unsigned int u32;
typedef unsigned long long u64;

class Philox {
    u64 key, low, high;
    u32 word, words[4];
    bool has_words;

public:
    // The start of a seed's stream.
    METHOD explicit Philox(u64 seed) : Philox(seed, 0, 0, 0) {}

    // The position that `Philox4x32::kernel_arguments` gives.
    METHOD Philox(u64 key, u64 low, u64 high, u64 word) : key(key), low(low), high(high), word(word % 4), words{}, has_words(false) {}

    METHOD Philox substream(u64 index) const { return Philox(key, low, high + index, word); }

    // Moves past this many 32-bit words.
    METHOD void skip(u64 count) {
        const u64 within = word + count % 4, blocks = count / 4 + within / 4;
        low += blocks, high += low < blocks, word = within % 4;
        has_words = has_words && blocks == 0;
    }

    METHOD u32 next_u32() {
        auto keys = [&](u32 round, int half) { return (u32)(key >> 32 * half) + round * (half ? counts::PHILOX_KEY_STEP_1 : counts::PHILOX_KEY_STEP_0); };
        if (!has_words) counts::philox(keys, low, high, words), has_words = true;
        const u32 next = word == 0 ? words[0] : word == 1 ? words[1] : word == 2 ? words[2] : words[3];
        return skip(1), next;
    }

    METHOD u64 next_u64() {
        const u64 first = next_u32();
        return first | (u64)next_u32() << 32;
    }
};

#define FLOATS(R, in, next, LARGEST) \
    METHOD R uniform(Philox& engine, R lo, R hi) { \
        const R below = hi == 0 ? -in::from_bits(1) : in::from_bits(in::to_bits(hi) + (hi > 0 ? -1 : 1)); \
        return in::Uniform{lo, hi - lo, below}.sample(engine.next()); \
    } \
    METHOD R normal(Philox& engine, R mean, R sd) { \
        const in::Word word = engine.next(); \
        R z; \
        return in::normals<1>(&word, &z), in::fused(z, sd, mean); \
    } \
    METHOD R log_normal(Philox& engine, R mean, R sd) { return in::natural_exp(normal(engine, mean, sd)); } \
    METHOD R exponential(Philox& engine, R rate) { return in::Exponential{1 / rate}.sample(engine.next()); } \
    METHOD R cauchy(Philox& engine, R location, R scale) { return in::Cauchy{location, scale}.sample(engine.next()); } \
    METHOD R laplace(Philox& engine, R location, R scale) { return in::Laplace{location, scale}.sample(engine.next()); } \
    METHOD R gumbel(Philox& engine, R location, R scale) { return in::Gumbel{location, scale}.sample(engine.next()); } \
    METHOD R weibull(Philox& engine, R shape, R scale) { return in::Weibull{1 / shape, scale}.sample(engine.next()); } \
    METHOD R rayleigh(Philox& engine, R scale) { return in::Rayleigh{scale}.sample(engine.next()); } \
    METHOD R gamma(Philox& engine, R shape, R scale) { return doubles::Gamma{doubles::Shape::of(shape), scale}.sample(engine.next_u64()); } \
    METHOD R chi_square(Philox& engine, R df) { return doubles::Gamma{doubles::Shape::of(df / 2.0), 2}.sample(engine.next_u64()); } \
    METHOD R beta(Philox& engine, R a, R b) { return doubles::Beta{doubles::Shape::of(a), doubles::Shape::of(b)}.sample(engine.next_u64()); } \
    METHOD R student_t(Philox& engine, R df) { return doubles::StudentT{doubles::Shape::of(df / 2.0), df / 2.0, LARGEST}.sample(engine.next_u64()); }

FLOATS(float, singles, next_u32, 0x1.fffffep127)
FLOATS(double, doubles, next_u64, 0x1.fffffffffffffp1023)

METHOD long long uniform_integer(Philox& engine, long long lo, long long hi) {
    const u64 range = (u64)hi - (u64)lo;
    return counts::Integers{(u64)lo, range, -range % range}.sample(engine.next_u64());
}

METHOD bool bernoulli(Philox& engine, double p) { return counts::Bernoulli{(u64)(p * 0x1p63), 1}.sample(engine.next_u64()); }
METHOD u64 poisson(Philox& engine, double mean) { return counts::Poisson::of(mean).sample(engine.next_u64()); }
METHOD u64 geometric(Philox& engine, double p) { return counts::Geometric{p < 1 ? 1 / counts::negated_log(1 - p, p) : 0}.sample(engine.next_u64()); }
METHOD u64 binomial(Philox& engine, u64 trials, double p) { return counts::Binomial::of(trials, p).sample(engine.next_u64()); }

METHOD u64 negative_binomial(Philox& engine, double successes, double p) {
    return counts::NegativeBinomial{counts::Shape::of(successes), (1 - p) / p}.sample(engine.next_u64());
}

METHOD u64 hypergeometric(Philox& engine, u64 good, u64 bad, u64 draws) {
    return counts::Hypergeometric::of(good, bad, draws).sample(engine.next_u64());
}

}
