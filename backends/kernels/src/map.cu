// Element by element, over views with any strides.

struct Strided {
    void* origin;
    i64 strides[3];
    u64 conj;
};

struct Map {
    alignas(16) T alpha;
    alignas(16) T beta;
    alignas(16) Double shift;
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
