// The kernels that convert views, whose types they learn when they run.

using namespace elements;

struct Conversion {
    Strips strips;
    double shift;
    u64 rounds;
};

// Only a conversion between two complex types needs registers for imaginary parts.
template <bool IS_WHOLE> INLINE void convert_strips(const Strips& a, double shift, bool rounds) {
    each_strip(a.tiling, [&](const Strip& strip) {
        c64 wide[STRIP] = {};
#define WIDEN(code, E) \
    case code: { \
        E values[STRIP]; \
        load(values, a.x, strip); \
        EACH_IN_STRIP(u) wide[u] = widen(values[u]); \
    } break;
#define NARROW(code, E) \
    case code: store<E>(a.z, strip, [&](u32 u) { return narrow(wide[u], E{}); }); break;
        if (IS_WHOLE) switch (a.x.type) { EACH_COMPLEX_TYPE(WIDEN) }
        else switch (a.x.type) { EACH_TYPE(WIDEN) }
        EACH_IN_STRIP(u) wide[u].im = !IS_WHOLE ? 0 : a.x.conj ? -wide[u].im : wide[u].im;
        if (shift != 0) EACH_IN_STRIP(u) wide[u].re += shift;
        if (rounds) EACH_IN_STRIP(u) wide[u].re = rint(wide[u].re);
        if (IS_WHOLE) switch (a.z.type) { EACH_COMPLEX_TYPE(NARROW) }
        else switch (a.z.type) { EACH_TYPE(NARROW) }
    });
}

KERNEL(convert, Conversion) { convert_strips<false>(a.strips, a.shift, a.rounds); }
KERNEL(convert_complex, Conversion) { convert_strips<true>(a.strips, a.shift, a.rounds); }
