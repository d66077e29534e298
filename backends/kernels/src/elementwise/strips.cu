// Views with any strides, cut into strips: the few elements that one thread loads before it computes.

// Strides count bytes. `pace` is the step from one element of a strip to the next.
struct Operand {
    char* origin;
    i64 strides[3], pace;
    u32 conj, type;
};

// Room for an element of any type.
struct alignas(16) Slot {
    u64 words[2];
    template <class E> METHOD E as() const { return bits_as<E>(*this); }
};

struct Tiling {
    // The whole, and what one block covers of it.
    u64 shape[3], tile[3];
    // Strips run along this axis, in steps of 2 to the power of `spacing`.
    u32 axis, spacing;
};

// The parameter of a kernel with up to three inputs. Those that it is not given have no origin.
struct Strips {
    Tiling tiling;
    Operand z, x, y, w;
};

struct Strip {
    u64 i, j, k;
    // How many of its elements lie within the shape.
    u32 len;
    METHOD char* in(const Operand& v) const {
        return v.origin + (i64)i * v.strides[0] + (i64)j * v.strides[1] + (i64)k * v.strides[2];
    }
};

#define TILES(index, axis, n) \
    for (u64 index = blockIdx.axis * a.tile[n] + threadIdx.axis; index < a.shape[n]; index += gridDim.axis * a.tile[n])
#define EACH_IN_STRIP(u) _Pragma("unroll") for (u32 u = 0; u < STRIP; u++)

template <class Visit> INLINE void each_strip(const Tiling& a, Visit visit) {
    TILES(k, z, 2) TILES(j, y, 1) TILES(i, x, 0) {
        u64 left = a.axis == 0 ? a.shape[0] - i : a.axis == 1 ? a.shape[1] - j : a.shape[2] - k;
        u64 len = ((left - 1) >> a.spacing) + 1;
        visit(Strip{i, j, k, len < STRIP ? (u32)len : STRIP});
    }
}

// A whole strip goes without tests, which cost as much as a narrow element's transfer.
template <class Visit> INLINE void each_place(const Operand& v, const Strip& strip, Visit visit) {
    char* next = strip.in(v);
    if (strip.len == STRIP) {
        EACH_IN_STRIP(u) visit(u, next), next += v.pace;
    } else {
        EACH_IN_STRIP(u) if (u < strip.len) visit(u, next + u * v.pace);
    }
}

template <class E> INLINE void load(E (&values)[STRIP], const Operand& v, const Strip& strip) {
    EACH_IN_STRIP(u) values[u] = E{};
    each_place(v, strip, [&](u32 u, const char* place) { values[u] = *(const E*)place; });
}

template <class E, class Value> INLINE void store(const Operand& v, const Strip& strip, Value value) {
    E values[STRIP];
    EACH_IN_STRIP(u) values[u] = value(u);
    each_place(v, strip, [&](u32 u, char* place) { *(E*)place = values[u]; });
}
