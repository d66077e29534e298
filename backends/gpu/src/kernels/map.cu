// Element by element, over views with any strides.

struct Strided {
    void* origin;
    i64 strides[3];
    u64 conj;
};

struct Map {
    alignas(16) T alpha;
    alignas(16) T beta;
    alignas(16) double shift;
    u64 shape[3];
    // Which triangle is written: -1 for the lower, 1 for the upper, 0 for both.
    i32 triangle;
    i32 real_diagonal;
    Strided z, x, y;
};

template <class E> INLINE E& at(const Strided& v, u64 i, u64 j, u64 k) {
    return ((E*)v.origin)[(i64)i * v.strides[0] + (i64)j * v.strides[1] + (i64)k * v.strides[2]];
}

INLINE T read(const Strided& v, u64 i, u64 j, u64 k) {
    T value = at<T>(v, i, j, k);
    return v.conj ? conjugate(value) : value;
}

#define EACH_ELEMENT GRID_STRIDE(k, z, a.shape[2]) GRID_STRIDE(j, y, a.shape[1]) GRID_STRIDE(i, x, a.shape[0])
#define MAP(name, Output, value) KERNEL(name, Map) { EACH_ELEMENT at<Output>(a.z, i, j, k) = value; }
#define X read(a.x, i, j, k)
#define Y read(a.y, i, j, k)

MAP(map_assign, T, X)
MAP(map_full, T, a.alpha)

#if IS_SCALAR
MAP(map_scale, T, a.alpha * X)
MAP(map_multiply, T, X * Y)

KERNEL(map_combine, Map) {
    EACH_ELEMENT {
        if (a.triangle * ((i64)i - (i64)j) > 0) continue;
        T sum = {};
        if (!is_zero(a.alpha)) sum = is_one(a.alpha) ? X : a.alpha * X;
        if (!is_zero(a.beta)) sum = sum + (is_one(a.beta) ? Y : a.beta * Y);
        at<T>(a.z, i, j, k) = a.real_diagonal && i == j ? real_only(sum) : sum;
    }
}
#endif

#if IS_SCALAR && !IS_COMPLEX
INLINE T at_most(T value, T limit) { return value < limit ? value : limit; }
MAP(map_rescale, T, at_most(a.alpha * X + a.beta, a.shift))
#endif

#ifdef IS_I32
MAP(map_combine, T, (T)((u32)a.alpha * (u32)X + (a.beta ? (u32)a.beta * (u32)Y : 0)))
#endif

#ifdef IS_U64
MAP(map_sequence, T, a.alpha + i * a.beta)
#endif

#if defined(IS_F32) || defined(IS_I8) || defined(IS_U8) || defined(IS_I32)
MAP(map_to_f64, double, X + a.shift)
#endif

#ifdef IS_F64
INLINE i32 nearest_integer(double value) {
    // Adding this leaves no digit after the point, and ties go to the even neighbour.
    constexpr double INTEGERS = 6755399441055744.0;
    if (!(value > -2147483648.0)) return value < 0 ? -2147483647 - 1 : 0;
    return value < 2147483647.0 ? (i32)(value + INTEGERS - INTEGERS) : 2147483647;
}
MAP(map_to_f32, float, (float)(X + a.shift))
MAP(map_to_i32, i32, nearest_integer(X + a.shift))
#endif

#ifdef IS_BF16
MAP(map_to_f32, float, bits_as<float>((u32)X.bits << 16) + (float)a.shift)
#endif

// The two half-precision conversions let a float multiplication move the exponent, which also
// takes care of subnormal numbers.
#ifdef IS_F16
INLINE float widen(f16 half) {
    u32 sign = (u32)(half.bits & 0x8000) << 16, rest = (u32)(half.bits & 0x7fff) << 13;
    u32 magnitude = rest >= 0x0f800000 ? rest | 0x7f800000 : bits_as<u32>(bits_as<float>(rest) * 0x1p112f);
    return bits_as<float>(sign | magnitude);
}
MAP(map_to_f32, float, widen(X) + (float)a.shift)
#endif

#ifdef IS_F32
INLINE u16 to_half(float value) {
    u32 bits = bits_as<u32>(value), sign = bits >> 16 & 0x8000, rest = bits & 0x7fffffff;
    if (rest >= 0x47800000) return sign | (rest > 0x7f800000 ? 0x7e00 : 0x7c00);
    // Adding 2¹³ times the leading power rounds to 11 digits, or to the subnormals' spacing.
    float magic = bits_as<float>(((rest < 0x38800000 ? 0x38800000 : rest) & 0x7f800000) + (13 << 23));
    float rounded = bits_as<float>(rest) + magic - magic;
    return sign | bits_as<u32>(rounded * 0x1p-112f) >> 13;
}
MAP(map_to_f16, u16, to_half(X + (float)a.shift))
#endif
