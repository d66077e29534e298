// gemm and syrk. A thread takes PATCH × PATCH elements of one result, spread evenly over it.

// The rows or the columns of a factor in shared memory.
struct Lines { i32 start, pitch, apart, along; u32 count, threads, by_threads, conj; };

struct Product {
    T alpha, beta;
    Stack a, b, c;
    Lines rows, cols;
    u32 depth, total, tile;
    // From one column of the result to the next, in shared memory.
    u32 result_across;
};

// Of a symmetric product only the lower triangle is wanted, and both factors are `a`.
template <bool IS_SYMMETRIC> INLINE void multiply(const Product& a) {
    Tile tile(a.total, a.tile);
    T* shared = (T*)shared_memory();
    bool reads_c = !is_zero(a.beta);
    fetch<T>(a.a, tile);
    if (!IS_SYMMETRIC) fetch<T>(a.b, tile);
    if (reads_c) fetch<T>(a.c, tile);

    u32 rest = quotient(threadIdx.x, a.rows.by_threads), i = threadIdx.x - rest * a.rows.threads;
    u32 m = quotient(rest, a.cols.by_threads), j = rest - m * a.cols.threads;
    // Past the edge, a thread repeats its first row or column.
    auto line = [=](const Lines& lines, u32 first, u32 step) {
        u32 index = first + step * lines.threads;
        return shared + lines.start + m * lines.pitch + (index < lines.count ? index : first) * lines.apart;
    };
    T *left[PATCH], *right[PATCH], sums[PATCH][PATCH] = {};
    UNROLL for (u32 r = 0; r < PATCH; r++) left[r] = line(a.rows, i, r), right[r] = line(a.cols, j, r);
    await_fetches();

    _Pragma("unroll 2") for (u32 k = m < tile.count ? a.depth : 0; k > 0; k--) {
        T x[PATCH], y[PATCH];
        UNROLL for (u32 r = 0; r < PATCH; r++) {
            x[r] = conjugate_if(a.rows.conj, *left[r]), left[r] += a.rows.along;
            y[r] = conjugate_if(a.cols.conj, *right[r]), right[r] += a.cols.along;
        }
        UNROLL for (u32 r = 0; r < PATCH; r++)
            UNROLL for (u32 c = 0; c < (IS_SYMMETRIC ? r + 1 : PATCH); c++) sums[r][c] = fused(x[r], y[c], sums[r][c]);
    }
    // A result that was not fetched takes the factors' place.
    __syncthreads();
    T* corner = shared + a.c.start + m * a.c.pitch + j * a.result_across + i;
    UNROLL for (u32 c = 0; c < PATCH; c++)
        UNROLL for (u32 r = IS_SYMMETRIC ? c : 0; r < PATCH; r++) {
            u32 down = r * a.rows.threads, across = c * a.cols.threads;
            if (m < tile.count && i + down < a.rows.count && j + across < a.cols.count) {
                T *out = corner + across * a.result_across + down, product = a.alpha * sums[r][c];
                *out = reads_c ? fused(a.beta, *out, product) : product;
            }
        }
    write_back(a.c, tile);
}

BLOCK_KERNEL(small_gemm, Product) { multiply<false>(a); }
BLOCK_KERNEL(small_syrk, Product) { multiply<true>(a); }
