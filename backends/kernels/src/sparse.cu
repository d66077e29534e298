// The product of a matrix in compressed rows with some columns.
//
// A block takes a tile: a run of whole rows, or a piece of one long row. Its threads read the tile's entries side by side,
// whatever the rows' lengths, and leave their products in shared memory. Then a thread sums each row, in a fixed order.

constexpr u32 THREADS = 256, ITEMS = TILE / THREADS;

struct Tile {
    u64 first_row, first_entry;
    // Of a long row: where the piece's sum goes, and for its first piece how many there are.
    u32 partial, pieces;
    u16 rows, entries;
    u32 has_long_rows;
};

struct alignas(16) Product {
    T alpha, beta;
    const Tile* tiles;
    const Offset *offsets, *columns;
    const T *values, *x;
    T *y, *partials;
    u64 tile_count, partial_count, cols, x_ld, y_ld;
};

// Gaps put the slots that neighbouring threads read into different banks.
INLINE u32 spaced(u32 slot) { return slot + slot / 16; }

INLINE void finish(const Product& a, u64 row, u64 j, T sum) {
    T& y = a.y[row + j * a.y_ld];
    if (!is_one(a.alpha)) sum = a.alpha * sum;
    y = is_zero(a.beta) ? sum : sum + a.beta * y;
}

BLOCK_KERNEL(sparse_product, Product) {
    T *products = (T*)shared_memory(), *runs = products + spaced(TILE);
    const u32 t = threadIdx.x;
    EACH_BLOCK(j, y, a.cols) EACH_BLOCK(index, x, a.tile_count) {
        const Tile tile = a.tiles[index];
        const T* x = a.x + j * a.x_ld;
        Offset columns[ITEMS];
        T values[ITEMS];
#pragma unroll
        for (u32 u = 0; u < ITEMS; u++) {
            const bool exists = u * THREADS + t < tile.entries;
            columns[u] = exists ? a.columns[tile.first_entry + u * THREADS + t] : -1;
            values[u] = exists ? a.values[tile.first_entry + u * THREADS + t] : T{};
        }
#pragma unroll
        for (u32 u = 0; u < ITEMS; u++) values[u] = columns[u] >= 0 ? values[u] * x[columns[u]] : T{};
#pragma unroll
        for (u32 u = 0; u < ITEMS; u++) products[spaced(u * THREADS + t)] = values[u];
        __syncthreads();

        // A long row takes these sums of ITEMS products at a time, so that the others do not wait for it.
        if (tile.has_long_rows) {
            T sum = {};
#pragma unroll
            for (u32 u = 0; u < ITEMS; u++) sum = sum + products[spaced(t * ITEMS + u)];
            runs[t] = sum;
        }
        __syncthreads();
        for (u32 row = t; row < tile.rows; row += THREADS) {
            const bool is_piece = tile.partial != ~0u;
            const Offset* bounds = a.offsets + tile.first_row + row;
            u32 at = is_piece ? 0 : bounds[0] - tile.first_entry;
            const u32 end = is_piece ? tile.entries : bounds[1] - tile.first_entry;
            T sum = {};
            if (end - at > LONG_ROW || is_piece) {
                for (; at % ITEMS != 0; at++) sum = sum + products[spaced(at)];
                for (; at + ITEMS <= end; at += ITEMS) sum = sum + runs[at / ITEMS];
            }
            for (; at < end; at++) sum = sum + products[spaced(at)];
            if (is_piece) a.partials[tile.partial + j * a.partial_count] = sum;
            else finish(a, tile.first_row + row, j, sum);
        }
        __syncthreads();
    }
}

// Adds up the pieces of the long rows, which are the first tiles.
KERNEL(sparse_long_rows, Product) {
    GRID_STRIDE(j, y, a.cols) GRID_STRIDE(index, x, a.partial_count) {
        const Tile tile = a.tiles[index];
        T sum = {};
        for (u32 piece = 0; piece < tile.pieces; piece++) sum = sum + a.partials[index + piece + j * a.partial_count];
        if (tile.pieces > 0) finish(a, tile.first_row, j, sum);
    }
}
