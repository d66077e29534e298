
// The samplers that count the successes among some trials.

#if WORD_BYTES == 8
constexpr double LARGE_MEAN = 10;

struct Binomial {
    double trials, p;
    u64 counts_failures;
    double first, a, b, alpha, squeeze;

    INLINE Binomial of(u64 count, double chance) {
        double trials = count, p = chance < 1 - chance ? chance : 1 - chance;
        double sd = root(trials * p * (1 - p)), b = 1.15 + 2.53 * sd;
        double first = trials * p < LARGE_MEAN ? natural_exp(-trials * negated_log(1 - p, p)) : 0;
        return {trials, p, chance > 0.5, first, 0.0248 * b + 0.01 * p - 0.0873, b, (2.83 + 5.1 / b) * sd, 0.92 - 4.2 / b};
    }

    METHOD double log_weight(double count) const {
        return log_poisson(count, trials * p) + log_poisson(trials - count, trials - trials * p);
    }

    METHOD u64 reject(u64 key) const {
        const double mode = (u64)((trials + 1) * p);
        for (u32 block = 0;; block++) {
            Pair words = private_words(key, 0, block);
            double u = unit(words.first) - 0.5, v = 1 - unit(words.second), edge = 0.5 - magnitude(u);
            double place = (2 * a / edge + b) * u + (trials * p + 0.5);
            if (place < 0 || place >= trials + 1) continue;
            u64 count = (u64)place;
            if (edge >= 0.07 && v <= squeeze) return count;
            if (natural_log(v * alpha / (a / (edge * edge) + b)) <= log_weight(count) - log_weight(mode)) return count;
        }
    }

    SAMPLE {
        const double odds = p / (1 - p);
        u64 count = first > 0 ? search(word, first, [&](double k) { return (trials + 1 - k) / k * odds; }) : reject(word);
        count = count < (u64)trials ? count : (u64)trials;
        return counts_failures ? (u64)trials - count : count;
    }
};

struct Hypergeometric {
    double good, bad, draws, offset, sign, first, peak;

    INLINE Hypergeometric of(double good, double bad, double draws) {
        const double all = good + bad;
        Hypergeometric made = good > bad ? Hypergeometric{bad, good, draws, draws, -1, 1, 0} : Hypergeometric{good, bad, draws, 0, 1, 1, 0};
        if (draws > all - draws) made.draws = all - draws, made.offset += made.sign * made.good, made.sign = -made.sign;
        if (made.good * made.draws >= LARGE_MEAN * all && all > 0) {
            made.first = 0, made.peak = made.log_weight((u64)((made.draws + 1) * (made.good + 1) / (all + 2)));
        } else if (made.good * made.draws > 0) {
            auto own = [](double count) { return log_poisson(count, count); };
            made.first = natural_exp(made.log_weight(0) - (own(made.good) + own(made.bad) + own(made.draws) + own(all - made.draws) - own(all)));
        }
        return made;
    }

    METHOD double log_weight(double count) const {
        const double drawn = draws / (good + bad);
        auto cells = [&](double all, double some) { return log_poisson(some, all * drawn) + log_poisson(all - some, all - all * drawn); };
        return cells(good, count) + cells(bad, draws - count);
    }

    METHOD double most() const { return good < draws ? good : draws; }

    METHOD u64 reject(u64 key) const {
        const double all = good + bad, mean = draws * good / all;
        const double sd = root(mean * (bad / all) * ((all - draws) / (all - 1)) + 0.5), width = 1.71552777 * sd + 0.89891617;
        for (u32 block = 0;; block++) {
            Pair words = private_words(key, 0, block);
            double u = 1 - unit(words.first), v = unit(words.second) - 0.5, place = mean + 0.5 + width * v / u;
            if (place < 0 || place >= most() + 1 || place >= mean + 16 * sd) continue;
            if (2 * natural_log(u) <= log_weight((u64)place) - peak) return (u64)place;
        }
    }

    SAMPLE {
        auto ratio = [&](double k) { return (good + 1 - k) * (draws + 1 - k) / (k * (bad - draws + k)); };
        double count = first > 0 ? search(word, first, ratio) : reject(word);
        return (u64)(offset + sign * (count < most() ? count : most()));
    }
};
#endif
