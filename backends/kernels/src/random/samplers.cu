// The samplers of `mathmux-streams`, field for field: the host passes their bytes. An `of` makes one on the device.

#define SAMPLE METHOD T sample(Word word) const

template <class Sampler> INLINE void sample_all(const Sampler& sampler, const Word* words, T* values) {
#pragma unroll
    for (int v = 0; v < AT_ONCE; v++) values[v] = sampler.sample(words[v]);
}

#if !IS_SCALAR
struct Bits { SAMPLE { return word; } };
#elif PART_BYTES == WORD_BYTES
struct Uniform {
    R lo, width, largest;
    SAMPLE {
        R value = fused(unit(word), width, lo);
        return value < largest ? value : largest;
    }
};

struct Normal { R mean[2], sd; };

INLINE void sample_all(const Normal& sampler, const Word* words, T* values) {
    normals<AT_ONCE>(words, values);
#pragma unroll
    for (int v = 0; v < AT_ONCE; v++) values[v] = fused(values[v], sampler.sd, sampler.mean[v % 2]);
}

struct LogNormal { R mean, sd, displacement, scale; };

INLINE void sample_all(const LogNormal& sampler, const Word* words, T* values) {
    sample_all(Normal{{sampler.mean, sampler.mean}, sampler.sd}, words, values);
#pragma unroll
    for (int v = 0; v < AT_ONCE; v++) values[v] = fused(natural_exp(values[v]), sampler.scale, sampler.displacement);
}

struct Exponential {
    R scale;
    SAMPLE { return exponential(word) * scale; }
};

struct Cauchy {
    R location, scale;
    SAMPLE { return fused(cauchy(word), scale, location); }
};

struct Laplace {
    R location, scale;
    SAMPLE { return fused(laplace(word), scale, location); }
};

struct Gumbel {
    R location, scale;
    SAMPLE { return fused(natural_log(exponential(~word)), -scale, location); }
};

struct Weibull {
    R power, scale;
    SAMPLE { return natural_exp(natural_log(exponential(word)) * power) * scale; }
};

struct Rayleigh {
    R scale;
    SAMPLE { return root(exponential(word) * 2) * scale; }
};
#endif

#if WORD_BYTES == 8
struct Pair { u64 first, second; };

INLINE Pair private_words(u64 key, u32 stream, u32 block) {
    u32 x[4];
    auto keys = [&](u32 round, int half) { return (u32)(key >> 32 * half) + round * (half ? PHILOX_KEY_STEP_1 : PHILOX_KEY_STEP_0); };
    philox(keys, (u64)stream << 32 | block, 0, x);
    return {join(x), join(x + 2)};
}

constexpr u32 BOOSTS = 2;

struct Shape {
    double d, c, boost;

    INLINE Shape of(double shape) {
        double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
        return {d, 1 / (3 * root(d)), shape < 1 ? 1 / shape : 0};
    }

    METHOD double log_boost(u64 key) const { return -exponential(private_words(key, BOOSTS, 0).first) * boost; }

    METHOD double sample(u64 key, u32 stream) const {
        for (u32 block = 0;; block++) {
            Pair words = private_words(key, stream, block);
            double z;
            normals<1>(&words.first, &z);
            double t = c * z, root = 1 + t;
            if (root > 0 && fused(3 * d, log_remainder(t), exponential(words.second)) > 0) return root * root * root * d;
        }
    }
};

struct Gamma {
    Shape shape;
    double scale;
    SAMPLE {
        double value = shape.sample(word, 0);
        if (shape.boost != 0) value *= natural_exp(shape.log_boost(word));
        return value * scale;
    }
};

struct Beta {
    Shape a, b;
    SAMPLE {
        double x = a.sample(word, 0), y = b.sample(word, 1);
        if (a.boost + b.boost != 0) {
            Pair words = private_words(word, BOOSTS, 0);
            double log_ratio = exponential(words.second) * b.boost - exponential(words.first) * a.boost;
            double factor = natural_exp(-magnitude(log_ratio));
            if (log_ratio < 0) x *= factor; else y *= factor;
        }
        return x / (x + y);
    }
};

struct StudentT {
    Shape shape;
    double half_df, largest;
    SAMPLE {
        double t;
        normals<1>(&word, &t);
        t *= root(half_df / shape.sample(word, 0));
        if (shape.boost != 0) {
            double exponent = shape.log_boost(word) * -0.25, factor = natural_exp(exponent < 700 ? exponent : 700);
            t = t * factor * factor;
        }
        return magnitude(t) > largest ? with_sign_of(largest, t) : t;
    }
};

INLINE u64 high_product(u64 a, u64 b) {
    u64 a0 = (u32)a, a1 = a >> 32, b0 = (u32)b, b1 = b >> 32;
    u64 middle = a1 * b0 + (a0 * b0 >> 32);
    return a1 * b1 + (middle >> 32) + ((a0 * b1 + (u32)middle) >> 32);
}

struct Integers {
    u64 lo, range, surplus;
    SAMPLE {
        const u64 key = word;
        for (u32 block = 0; word * range < surplus; block++) word = private_words(key, 0, block).first;
        return lo + high_product(word, range);
    }
};

struct Bernoulli {
    u64 threshold, one;
    SAMPLE { return word >> 1 < threshold ? one : 0; }
};

struct Geometric {
    double scale;
    SAMPLE { return (u64)(exponential(word) * scale); }
};

template <class Ratio> INLINE u64 search(u64 word, double chance, Ratio ratio) {
    double rest = unit(word), count = 0;
    while (rest >= chance && chance > 0x1p-60) {
        rest -= chance;
        count += 1;
        chance *= ratio(count);
    }
    return (u64)count;
}

struct Poisson {
    double mean, first, reach, a, b, inverse_alpha, squeeze;

    INLINE Poisson of(double mean) {
        double b = 0.931 + 2.53 * root(mean);
        return {mean, mean < 20 ? natural_exp(-mean) : 0, 10 * root(mean) + 40, 0.02483 * b - 0.059, b,
                1.1239 + 1.1328 / (b - 3.4), 0.9277 - 3.6224 / (b - 2)};
    }

    METHOD double log_chance(u64 count) const { return count == 0 ? -mean : stirling_log_poisson(count, mean); }

    METHOD u64 reject(u64 key) const {
        for (u32 block = 0;; block++) {
            Pair words = private_words(key, 0, block);
            double u = unit(words.first) - 0.5, v = 1 - unit(words.second), edge = 0.5 - magnitude(u);
            double offset = (2 * a / edge + b) * u + 0.43;
            if (magnitude(offset) > reach || offset < -mean) continue;
            u64 count = (u64)(mean + offset);
            if (edge >= 0.07 && v <= squeeze) return count;
            if (natural_log(v * inverse_alpha / (a / (edge * edge) + b)) <= log_chance(count)) return count;
        }
    }

    SAMPLE { return first > 0 ? search(word, first, [&](double count) { return mean / count; }) : reject(word); }
};

struct NegativeBinomial {
    Shape shape;
    double scale;
    SAMPLE {
        double mean = shape.sample(word, 1);
        if (shape.boost != 0) mean *= natural_exp(shape.log_boost(word));
        return Poisson::of(mean * scale).sample(word);
    }
};
#endif
