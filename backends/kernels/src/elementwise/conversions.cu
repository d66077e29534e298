
// Conversions between any two element types, by way of `double`.

namespace elements {

template <class P> struct alignas(2 * sizeof(P)) Complex { P re, im; };
typedef float f32;
typedef double f64;
typedef Complex<float> c32;
typedef Complex<double> c64;

template <class E> INLINE c64 widen(E value) { return {(double)value, 0}; }
INLINE c64 widen(c32 value) { return {value.re, value.im}; }
INLINE c64 widen(c64 value) { return value; }
INLINE c64 widen(bf16 value) { return {bits_as<float>((u32)value.bits << 16), 0}; }

// The two half-precision conversions let a float multiplication move the exponent, which also
// takes care of subnormal numbers.
INLINE c64 widen(f16 value) {
    u32 sign = (u32)(value.bits & 0x8000) << 16, rest = (u32)(value.bits & 0x7fff) << 13;
    u32 magnitude = rest >= 0x0f800000 ? rest | 0x7f800000 : bits_as<u32>(bits_as<float>(rest) * 0x1p112f);
    return {bits_as<float>(sign | magnitude), 0};
}

// The second argument only chooses the type.
INLINE f16 narrow(c64 value, f16) {
    u32 bits = bits_as<u32>((float)value.re), sign = bits >> 16 & 0x8000, rest = bits & 0x7fffffff;
    if (rest >= 0x47800000) return {u16(sign | (rest > 0x7f800000 ? 0x7e00 : 0x7c00))};
    // Adding 2¹³ times the leading power rounds to 11 digits, or to the subnormals' spacing.
    float magic = bits_as<float>(((rest < 0x38800000 ? 0x38800000 : rest) & 0x7f800000) + (13 << 23));
    float rounded = bits_as<float>(rest) + magic - magic;
    return {u16(sign | bits_as<u32>(rounded * 0x1p-112f) >> 13)};
}

INLINE bf16 narrow(c64 value, bf16) {
    u32 bits = bits_as<u32>((float)value.re);
    return {u16(value.re != value.re ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16)};
}

INLINE f32 narrow(c64 value, f32) { return (float)value.re; }
INLINE f64 narrow(c64 value, f64) { return value.re; }
INLINE c32 narrow(c64 value, c32) { return {(float)value.re, (float)value.im}; }
INLINE c64 narrow(c64 value, c64) { return value; }

template <class I> INLINE I narrow(c64 value, I) {
    constexpr I LEAST = I(-1) > I(0) ? I(0) : I(1ull << (8 * sizeof(I) - 1)), MOST = I(~LEAST);
    double x = value.re;
    return x != x ? I(0) : x <= (double)LEAST ? LEAST : x >= (double)MOST ? MOST : (I)x;
}

}
