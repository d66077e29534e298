
// For a device without double precision, which cannot even load or convert such a number.

typedef float Widest;

// The bits of a double that the host writes or reads. It holds a float's value, or a count.
struct Double {
    u64 bits;

    // The difference between the exponents' biases, and the power of two that makes any float normal.
    static constexpr int REBIAS = 1023 - 127, LIFT = 64;

    Double() = default;

    METHOD Double(float value) {
        int lift = fabsf(value) < 0x1p-126f ? LIFT : 0;
        u64 single = bits_as<u32>(lift ? value * 0x1p64f : value), exponent = single >> 23 & 255;
        exponent = exponent == 0 ? 0 : exponent == 255 ? 2047 : exponent + REBIAS - lift;
        bits = single >> 31 << 63 | exponent << 52 | (single & 0x7fffff) << 29;
    }

    METHOD explicit Double(i64 count) : bits(0) {
        if (count == 0) return;
        int top = 63 - __builtin_clzll(count);
        // The count's leading bit adds one to the exponent.
        bits = (u64(1022 + top) << 52) + (u64(count) << (52 - top));
    }

    METHOD operator float() const {
        int exponent = int(bits >> 52 & 2047) - REBIAS, lift = exponent > 0 ? 0 : LIFT;
        u32 sign = bits >> 63 << 31, fraction = bits >> 29 & 0x7fffff;
        if (exponent + lift <= 0) return bits_as<float>(sign);
        float value = bits_as<float>(sign | (exponent < 255 ? exponent + lift : 255) << 23 | fraction);
        return lift ? value * 0x1p-64f : value;
    }
};
