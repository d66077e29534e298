// Exponents of two. These follow `logb` and `ldexp` of the host, step by step.

#if IS_SCALAR
#if PART_BYTES == 4
typedef u32 PartBits;
constexpr int MOST_EXPONENT = 127, FRACTION_BITS = 23;
#else
typedef u64 PartBits;
constexpr int MOST_EXPONENT = 1023, FRACTION_BITS = 52;
#endif
constexpr int LEAST_EXPONENT = 1 - MOST_EXPONENT;

// What zero, infinity and NaN get. It stays below every exponent, whatever shift is added to it.
constexpr int NO_EXPONENT = -(1 << 20);

INLINE Part power_of_two(int exponent) { return bits_as<Part>(PartBits(exponent + MOST_EXPONENT) << FRACTION_BITS); }
INLINE int normal_exponent(int exponent) { return exponent < LEAST_EXPONENT ? LEAST_EXPONENT : exponent > MOST_EXPONENT ? MOST_EXPONENT : exponent; }

// That of the larger part.
INLINE int exponent_of(T value) {
    Part re = real_part(value), im = imaginary_part(value);
    re = re < 0 ? -re : re, im = im < 0 ? -im : im;
    Part size = re > im || im != im ? re : im;
    int lift = size < power_of_two(LEAST_EXPONENT) ? 64 : 0;
    int exponent = (int)(bits_as<PartBits>(size * power_of_two(lift)) >> FRACTION_BITS) - MOST_EXPONENT - lift;
    return size > 0 && exponent <= MOST_EXPONENT ? exponent : NO_EXPONENT;
}

// `value·2^exponent`, rounded once.
INLINE T shifted(T value, int exponent) {
    int last = normal_exponent(exponent), middle = normal_exponent(exponent - last);
    int first = normal_exponent(exponent - last - middle);
    return scaled(scaled(scaled(value, power_of_two(first)), power_of_two(middle)), power_of_two(last));
}
#endif
