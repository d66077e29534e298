// Element by element, over views with any strides.

struct Strided {
    T* origin;
    i64 strides[3];
    u64 conj;
};

struct Map {
    alignas(16) T alpha;
    alignas(16) u64 shape[3];
    Strided y, x;
};

INLINE T& at(const Strided& v, u64 i, u64 j, u64 k) {
    return v.origin[(i64)i * v.strides[0] + (i64)j * v.strides[1] + (i64)k * v.strides[2]];
}

INLINE T read(const Strided& v, u64 i, u64 j, u64 k) {
    T value = at(v, i, j, k);
    return v.conj ? conjugate(value) : value;
}

#define MAP(name, value) \
    KERNEL(name, Map) { \
        GRID_STRIDE(k, z, a.shape[2]) GRID_STRIDE(j, y, a.shape[1]) GRID_STRIDE(i, x, a.shape[0]) \
            at(a.y, i, j, k) = value; \
    }

MAP(map_assign, read(a.x, i, j, k))
MAP(map_full, a.alpha)
#if IS_SCALAR
MAP(map_scale, a.alpha * read(a.x, i, j, k))
#endif
