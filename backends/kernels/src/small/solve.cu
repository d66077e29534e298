// trsm, potrs and getrs. A thread keeps one right-hand side in its registers.

// A forward substitution. Negative steps make it a backward one.
struct Sweep { i32 start, down, across, x_start, x_step; u32 is_unit, conj, padding; };

struct Solve {
    T alpha, padding;
    Stack a, b, pivots;
    Sweep sweeps[2];
    u32 sweep_count, inverts_diagonal, by_sides, side_pitch, total, tile, spare[2];
};

// Rows go in pairs, whose sums do not wait for each other.
INLINE void substitute(const T* corner, const Sweep& s, T* side, u32 n, T alpha) {
    T x[LARGEST_ORDER];
    const T* row = corner + s.start;
    side += s.x_start;
    UNROLL for (u32 i = 0; i < LARGEST_ORDER; i += 2) {
        if (i >= n) break;
        bool is_pair = i + 1 < n;
        const T *upper = row, *lower = is_pair ? row + s.down : row;
        T* next = is_pair ? side + s.x_step : side;
        T sums[2][2] = {{conjugate_if(s.conj, alpha * *side)}, {conjugate_if(s.conj, alpha * *next)}};
        UNROLL for (u32 k = 0; k < i; k++, upper += s.across, lower += s.across) {
            sums[0][k % 2] = fused(negated(*upper), x[k], sums[0][k % 2]);
            sums[1][k % 2] = fused(negated(*lower), x[k], sums[1][k % 2]);
        }
        x[i] = i ? sums[0][0] + sums[0][1] : sums[0][0];
        if (!s.is_unit) x[i] = x[i] * *upper;
        *side = conjugate_if(s.conj, x[i]);
        if (!is_pair) break;
        x[i + 1] = fused(negated(*lower), x[i], i ? sums[1][0] + sums[1][1] : sums[1][0]);
        if (!s.is_unit) x[i + 1] = x[i + 1] * lower[s.across];
        *next = conjugate_if(s.conj, x[i + 1]);
        row += 2 * s.down, side += 2 * s.x_step;
    }
}

BLOCK_KERNEL(small_solve, Solve) {
    Tile tile(a.total, a.tile);
    T* shared = (T*)shared_memory();
    u32 n = a.a.rows;
    fetch<T>(a.a, tile);
    fetch<T>(a.b, tile);
    if (a.pivots.origin) fetch<i32>(a.pivots, tile);
    await_fetches();

    if (a.inverts_diagonal) {
        u32 first = quotient(threadIdx.x, a.a.by_rows), step = quotient(blockDim.x, a.a.by_rows);
        for (u32 m = first < step ? first : tile.count; m < tile.count; m += step) {
            T* pivot = shared + m * a.a.pitch + (threadIdx.x - first * n) * (1 + a.a.across);
            Part scale = normalizer(*pivot);
            *pivot = scaled(reciprocal(scaled(*pivot, scale)), scale);
        }
        __syncthreads();
    }
    u32 m = quotient(threadIdx.x, a.by_sides);
    if (m < tile.count) {
        T* side = shared + a.b.start + threadIdx.x * a.side_pitch;
        const i32* pivots = (i32*)shared + a.pivots.start + m * a.pivots.pitch;
        for (u32 i = 0; a.pivots.origin && i < n; i++) exchange(side[i], side[pivots[i] - 1]);
        _Pragma("unroll 1") for (u32 s = 0; s < a.sweep_count; s++)
            substitute(shared + m * a.a.pitch, s ? a.sweeps[1] : a.sweeps[0], side, n, a.alpha);
    }
    write_back(a.b, tile);
}
