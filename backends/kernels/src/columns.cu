// Views with any strides, for kernels that work down their columns.

// Strides count bytes.
struct Columns {
    char* origin;
    i64 strides[3];
    template <class E> METHOD E& at(u64 i, u64 j, u64 k) const {
        return *(E*)(origin + (i64)i * strides[0] + (i64)j * strides[1] + (i64)k * strides[2]);
    }
};

// Places to visit. Neighbouring threads take neighbouring rows, or columns if it `is_across`.
struct Sweep { u64 shape[3], is_across; };

template <class Visit> INLINE void each_place(const Sweep& sweep, Visit visit) {
    const u64 inner = sweep.is_across ? sweep.shape[1] : sweep.shape[0], outer = sweep.is_across ? sweep.shape[0] : sweep.shape[1];
    GRID_STRIDE(k, z, sweep.shape[2]) GRID_STRIDE(v, y, outer) GRID_STRIDE(u, x, inner)
        visit(sweep.is_across ? v : u, sweep.is_across ? u : v, k);
}

// Runs `index` over 0..count, shared among the blocks along one axis of the grid.
#define EACH_BLOCK(index, axis, count) for (u64 index = blockIdx.axis; index < (count); index += gridDim.axis)

template <class V> INLINE V lesser(V x, V y) { return x < y ? x : y; }

#ifdef TILE_THREADS
// A block's tile has ITEMS neighbouring elements for each thread: a piece of one column, or several short ones.
constexpr u32 ITEMS = TILE_ITEMS, TILE = TILE_THREADS * ITEMS;
#define EACH_ITEM(u) _Pragma("unroll") for (u32 u = 0; u < ITEMS; u++)

// Gaps in shared memory put the threads' items into different banks.
INLINE u32 padded(u32 slot) { return slot + slot / ITEMS; }

// The rows and columns of a tile, which are powers of two.
struct TileShape {
    u32 log2_rows, is_across;
    METHOD u32 rows() const { return 1u << log2_rows; }
    METHOD u32 cols() const { return TILE >> log2_rows; }

    // The place of element `n`, in the order of memory.
    METHOD u32 row_of(u32 n) const { return is_across ? (n << log2_rows) / TILE : n & (rows() - 1); }
    METHOD u32 col_of(u32 n) const { return is_across ? n & (cols() - 1) : n >> log2_rows; }

    // Visits the tile's places in the order of memory, each with its slot.
    template <class Visit> METHOD void each(Visit visit) const {
        EACH_ITEM(u) {
            const u32 n = u * TILE_THREADS + threadIdx.x, i = row_of(n), j = col_of(n);
            visit(u, i, j, (j << log2_rows) + i);
        }
    }
};
#endif
