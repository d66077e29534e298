
// oneMKL's random number generators.

#ifdef HAS_RNG
#include <oneapi/mkl/rng.hpp>
#include <variant>

namespace rng = mkl::rng;
using Generator = std::variant<rng::philox4x32x10, rng::mrg32k3a, rng::mt19937>;

// The codes of `generators.rs`.
enum class Algorithm : int { PHILOX, MRG32K3A, MT19937 };
enum class Distribution : int { BITS, UNIT, NORMAL, LOG_NORMAL, POISSON };

namespace {

struct Draw {
    Generator& generator;
    void* out;
    Int len;
    const Events& earlier;

    template <class D> sycl::event from(const D& distribution) const {
        auto with = [&](auto& engine) { return rng::generate(distribution, engine, len, (typename D::result_type*)out, earlier); };
        return std::visit(with, generator);
    }

    template <class R> sycl::event reals(Distribution distribution, R mean, R sd) const {
        if (distribution == Distribution::UNIT) return from(rng::uniform<R, rng::uniform_method::accurate>(0, 1));
        if (distribution == Distribution::NORMAL) return from(rng::gaussian<R, rng::gaussian_method::icdf>(mean, sd));
        return from(rng::lognormal<R, rng::lognormal_method::icdf>(mean, sd, 0, 1));
    }
};

}

// `seed` has six words, of which an algorithm takes as many as it needs.
extern "C" Status mathmux_generator_create(Queue* queue, Algorithm algorithm, const std::uint32_t* seed, Generator** generator) {
    return submit(queue, [&](sycl::queue& q) {
        if (algorithm == Algorithm::PHILOX) *generator = new Generator(rng::philox4x32x10(q, seed[0] | std::uint64_t(seed[1]) << 32));
        else if (algorithm == Algorithm::MT19937) *generator = new Generator(rng::mt19937(q, {seed[0], seed[1]}));
        else *generator = new Generator(rng::mrg32k3a(q, {seed[0], seed[1], seed[2], seed[3], seed[4], seed[5]}));
        return sycl::event();
    });
}

extern "C" void mathmux_generator_destroy(Generator* generator) { delete generator; }

extern "C" Status mathmux_generator_skip(Queue* queue, Generator* generator, std::uint64_t words) {
    return submit(queue, [&](sycl::queue& q) {
        // The skip is not ordered with the draws that are pending.
        q.wait();
        std::visit([&](auto& engine) { rng::skip_ahead(engine, words); }, *generator);
        return sycl::event();
    });
}

extern "C" Status mathmux_generator_draw(Queue* queue, Generator* generator, Distribution distribution, bool is_double,
                                         double mean, double sd, void* out, Int len) {
    auto routine = [&](const Events& earlier) {
        Draw draw = {*generator, out, len, earlier};
        if (distribution == Distribution::BITS) return draw.from(rng::bits<std::uint32_t>());
        if (distribution == Distribution::POISSON) return draw.from(rng::poisson<std::int32_t>(mean));
        return is_double ? draw.reals<double>(distribution, mean, sd) : draw.reals<float>(distribution, mean, sd);
    };
    return submit(queue, [&](sycl::queue& q) { return in_order(q, routine); });
}
#endif
