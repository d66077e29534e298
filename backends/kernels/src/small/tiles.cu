// A block takes a tile of small matrices into its shared memory, works there, and writes it back.

// Unrolling keeps arrays in registers. A CPU's compiler would take a quarter of a minute over the barriers.
#if IS_CPU
#define UNROLL _Pragma("unroll 1")
#else
#define UNROLL _Pragma("unroll")
#endif

// Where a batch lies, and where a tile of it goes. Element (i, j) of the tile's matrix m is at
// start + i·down + j·across + m·pitch in shared memory.
struct Stack {
    void* origin;
    i64 ld, stride;
    u32 rows, cols;
    // A thread keeps to one row, and takes these steps through the columns and the matrices.
    u32 col_step, matrix_step;
    u32 by_rows, by_col_step;
    i32 start, down, across, pitch;
    // Only elements whose i − j lies between these are moved.
    i32 lowest, highest;
};

// Divides a thread's index by the number whose reciprocal, times 2¹⁶, is `by`.
INLINE u32 quotient(u32 index, u32 by) { return index * by >> 16; }

struct Tile {
    u64 first;
    u32 count;
    METHOD Tile(u32 total, u32 most) : first((u64)blockIdx.x * most) {
        count = total - first < most ? total - first : most;
    }
};

// Shows `move` both places of each element. Neighbouring threads get neighbouring addresses.
template <class V, class Move> INLINE void each_element(const Stack& s, Tile tile, Move move) {
    u32 column = quotient(threadIdx.x, s.by_rows), i = threadIdx.x - column * s.rows;
    u32 m = quotient(column, s.by_col_step);
    if (m >= s.matrix_step) return;
    i32 j = column - m * s.col_step, last = (i32)i - s.lowest;
    while ((i32)i - j > s.highest) j += s.col_step;
    if (last >= (i32)s.cols) last = s.cols - 1;
    V* far = (V*)s.origin + (tile.first + m) * s.stride + j * s.ld + i;
    V* near = (V*)shared_memory() + s.start + (i32)m * s.pitch + j * s.across + (i32)i * s.down;
    // The longer loop is the inner one.
    bool is_wide = s.col_step < s.cols;
    i32 outer = is_wide ? tile.count : j <= last, inner = is_wide ? last - j + 1 : tile.count - m;
    i32 step = is_wide ? s.col_step : s.matrix_step, near_step = step * (is_wide ? s.across : s.pitch);
    i64 far_step = step * (is_wide ? s.ld : s.stride);
    _Pragma("unroll 1") for (; outer > 0; outer--, far += s.stride, near += s.pitch) {
        V *from = far, *to = near;
        _Pragma("unroll 2") for (i32 left = inner; left > 0; left -= step) {
            move(from, to);
            from += far_step, to += near_step;
        }
    }
}

// Starts a tile's way into shared memory. Where copies are asynchronous, all are in flight at once.
template <class V> INLINE void fetch(const Stack& s, Tile tile) {
    each_element<V>(s, tile, [](V* far, V* near) {
#if __CUDA_ARCH__ >= 800
        u32 address = __cvta_generic_to_shared(near);
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(far), "n"(sizeof(V)));
#else
        *near = *far;
#endif
    });
}

INLINE void await_fetches() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    __syncthreads();
}

INLINE void write_back(const Stack& s, Tile tile) {
    __syncthreads();
    each_element<T>(s, tile, [](T* far, T* near) { *far = *near; });
}

#if PART_BYTES == 4
INLINE Part fused(Part a, Part b, Part c) { return fmaf(a, b, c); }
INLINE Part absolute(Part a) { return fabsf(a); }
INLINE Part root(Part a) { return sqrtf(a); }
INLINE Part inverse_root(Part a) { return rsqrtf(a); }
INLINE u32 top_word(Part a) { return bits_as<u32>(a); }
INLINE Part from_top_word(u32 word) { return bits_as<Part>(word); }
constexpr u32 EXPONENT_ONE = 1 << 23;
#else
INLINE Part fused(Part a, Part b, Part c) { return fma(a, b, c); }
INLINE Part absolute(Part a) { return fabs(a); }
INLINE Part root(Part a) { return sqrt(a); }
INLINE Part inverse_root(Part a) { return rsqrt(a); }
INLINE u32 top_word(Part a) { return bits_as<u64>(a) >> 32; }
INLINE Part from_top_word(u32 word) { return bits_as<Part>((u64)word << 32); }
constexpr u32 EXPONENT_ONE = 1 << 20;
#endif
constexpr u32 EXPONENT_ALL = (1u << 31) - EXPONENT_ONE;

#if IS_COMPLEX
INLINE T from_real(Part a) { return {a, 0}; }
INLINE T negated(T a) { return {-a.re, -a.im}; }
INLINE T conjugate_if(bool conj, T a) { return {a.re, conj ? -a.im : a.im}; }
INLINE Part magnitude(T a) { return absolute(a.re) + absolute(a.im); }
INLINE T reciprocal(T a) { return scaled(conjugate(a), 1 / fused(a.re, a.re, a.im * a.im)); }
INLINE T fused(T a, T b, T c) {
    return {fused(a.re, b.re, fused(-a.im, b.im, c.re)), fused(a.re, b.im, fused(a.im, b.re, c.im))};
}
#else
INLINE T from_real(Part a) { return a; }
INLINE T negated(T a) { return -a; }
INLINE T conjugate_if(bool, T a) { return a; }
INLINE Part magnitude(T a) { return absolute(a); }
INLINE T reciprocal(T a) { return 1 / a; }
#endif

// A power of two that brings a number near enough to 1 for its reciprocal to be safe.
INLINE Part normalizer(T a) {
    u32 exponent = top_word(magnitude(a)) & EXPONENT_ALL, largest = EXPONENT_ALL - 2 * EXPONENT_ONE;
    return from_top_word(EXPONENT_ALL - EXPONENT_ONE - (exponent < largest ? exponent : largest));
}
