// Moving elements to and from the rows that indices name, and sums in a fixed order.

// `x` and `y` are what is read and written. An index from `rows` on is only noted in `stray`.
struct Indexing {
    Columns x, y, indices;
    // The places that sorted indices came from.
    Columns order;
    // Sums of GROUP, GROUP², … elements in that order. Each level starts at a row of its own.
    Columns sums;
    u64 levels, level_starts[MOST_LEVELS];
    Sweep sweep;
    u64 rows;
    u64* stray;
};

KERNEL(take, Indexing) {
    each_place(a.sweep, [&](u64 i, u64 j, u64 k) {
        u64 index = a.indices.at<u64>(i, j, k);
        if (index >= a.rows) atomicMax(a.stray, index);
        a.y.at<T>(i, j, k) = index < a.rows ? a.x.at<T>(index, j, k) : T{};
    });
}

// Visits the last of each run of equal sorted indices, unless that is a stray one.
template <class Visit> INLINE void each_run(const Indexing& a, Visit visit) {
    each_place(a.sweep, [&](u64 i, u64 j, u64 k) {
        u64 index = a.indices.at<u64>(i, j, k);
        if (i + 1 < a.sweep.shape[0] && a.indices.at<u64>(i + 1, j, k) == index) return;
        if (index < a.rows) visit(index, i, j, k);
        else atomicMax(a.stray, index);
    });
}

INLINE T sorted_element(const Indexing& a, u64 i, u64 j, u64 k) { return a.x.at<T>(a.order.at<u64>(i, j, k), j, k); }

KERNEL(put, Indexing) {
    each_run(a, [&](u64 index, u64 i, u64 j, u64 k) { a.y.at<T>(index, j, k) = sorted_element(a, i, j, k); });
}

#if !defined(IS_F16) && !defined(IS_BF16)
#if IS_COMPLEX
struct Sum { Widest re, im; };
INLINE Sum operator+(Sum x, Sum y) { return {x.re + y.re, x.im + y.im}; }
INLINE Sum widen(T x) { return {x.re, x.im}; }
INLINE T narrow(Sum x) { return {(Part)x.re, (Part)x.im}; }
#else
#if IS_SCALAR
typedef Widest Sum;
#else
typedef u64 Sum;
#endif
INLINE Sum widen(T x) { return x; }
INLINE T narrow(Sum x) { return (T)x; }
#endif

// Term `n` of a level, where level zero has the elements themselves.
INLINE Sum term(const Indexing& a, u32 level, u64 n, u64 j, u64 k) {
    if (level == 0) return widen(sorted_element(a, n, j, k));
    u64 start = 0;
#pragma unroll
    for (u32 other = 1; other < MOST_LEVELS; other++) start = other == level ? a.level_starts[other] : start;
    return a.sums.at<Sum>(start + n, j, k);
}

// Adds the level after those that there are. Its rows are `y`.
KERNEL(sum_groups, Indexing) {
    each_place(a.sweep, [&](u64 n, u64 j, u64 k) {
        Sum sum = {};
#pragma unroll 8
        for (u32 u = 0; u < GROUP; u++) sum = sum + term(a, a.levels - 1, n * GROUP + u, j, k);
        a.y.at<Sum>(n, j, k) = sum;
    });
}

// A run's sum takes the largest whole groups that fit it, so that a long one has few terms.
KERNEL(add_at, Indexing) {
    each_run(a, [&](u64 index, u64 last, u64 j, u64 k) {
        u64 first = last, step = 1;
        for (; step <= first && a.indices.at<u64>(first - step, j, k) == index; step *= 2) first -= step;
        for (step /= 2; step > 0; step /= 2)
            if (step <= first && a.indices.at<u64>(first - step, j, k) == index) first -= step;
        Sum sum = {};
        while (first <= last) {
            u32 level = 0;
            u64 size = 1;
            for (; (first & (size * GROUP - 1)) == 0 && first + size * GROUP <= last + 1; size *= GROUP) level++;
            sum = sum + term(a, level, first >> (level * LOG2_GROUP), j, k);
            first += size;
        }
        T& target = a.y.at<T>(index, j, k);
        target = narrow(widen(target) + sum);
    });
}

// A block takes a share of some columns, tile by tile. With no `y` it only writes the shares' totals.
struct Scan {
    Columns x, y;
    // For each share, the total of those before it.
    Columns starts, totals;
    Sweep sweep;
    TileShape tile;
    u64 len, share;
};

// Where a tile lies in its array, and how many of its rows and columns exist.
struct Window {
    TileShape tile;
    u64 top, left, k;
    u32 rows, cols;

    // A thread's elements are its first one plus steps that are the same for the whole block.
    template <class Visit> METHOD void each(const Columns& array, Visit visit) const {
        const u32 i = tile.row_of(threadIdx.x), j = tile.col_of(threadIdx.x);
        char* first = (char*)&array.at<T>(top + i, left + j, k);
        EACH_ITEM(u) {
            const u32 down = tile.row_of(u * TILE_THREADS), across = tile.col_of(u * TILE_THREADS);
            visit(u, i + down < rows && j + across < cols, (T*)(first + down * array.strides[0] + across * array.strides[1]));
        }
    }
};

// The sum, in order, of the `count` values before `end`, which are fewer than MOST. Unrolled, its loads overlap.
template <u32 MOST> INLINE Sum sum_before(const Sum* end, u32 count) {
    Sum sum = {};
#pragma unroll
    for (u32 n = 0; n + 1 < MOST; n++)
        if (n < count) sum = sum + (end - count)[n];
    return sum;
}

// Sums are nested from the inside out, and each level adds in order. So the end of one piece has exactly the value
// that the next starts from, and rounding cannot make a running sum fall.
BLOCK_KERNEL(scan, Scan) {
    constexpr u32 TEAM = 16;
    Sum *slots = (Sum*)shared_memory(), *of_threads = slots + PADDED_TILE, *of_teams = of_threads + TILE_THREADS;
    const u32 t = threadIdx.x, per_column = a.tile.rows() / ITEMS, rank = t & (per_column - 1);
    const u64 shares = a.sweep.shape[0], cols = a.sweep.shape[1];
    EACH_BLOCK(k, y, a.sweep.shape[2]) EACH_BLOCK(task, x, shares * ((cols + a.tile.cols() - 1) / a.tile.cols())) {
        const u64 share = task % shares, left = task / shares * a.tile.cols(), column = left + t / per_column;
        const u64 end = lesser((share + 1) * a.share, a.len);
        Sum start = {}, carried = {}, sums[ITEMS];
        if (a.starts.origin && column < cols) start = a.starts.at<Sum>(share, column, k);
        for (u64 top = share * a.share; top < end; top += a.tile.rows()) {
            const u32 rows = lesser<u64>(a.tile.rows(), end - top), width = lesser<u64>(a.tile.cols(), cols - left);
            const Window window = {a.tile, top, left, k, rows, width};
            T items[ITEMS];
            window.each(a.x, [&](u32 u, bool exists, T* element) { items[u] = exists ? *element : T{}; });
            a.tile.each([&](u32 u, u32, u32, u32 slot) { slots[padded(slot)] = widen(items[u]); });
            __syncthreads();
            Sum own = {}, in_team = {}, in_tile = {};
            EACH_ITEM(u) sums[u] = own = own + slots[padded(t * ITEMS + u)];
            of_threads[t] = own;
            __syncthreads();
            in_team = sum_before<TEAM>(of_threads + t, rank % TEAM);
            if (t % TEAM == TEAM - 1) of_teams[t / TEAM] = in_team + own;
            __syncthreads();
            in_tile = sum_before<TILE_THREADS / TEAM>(of_teams + t / TEAM, rank / TEAM);
            of_threads[t] = carried + (in_tile + (in_team + own));
            if (a.y.origin) EACH_ITEM(u) slots[padded(t * ITEMS + u)] = start + (carried + (in_tile + (in_team + sums[u])));
            __syncthreads();
            carried = of_threads[t - rank + per_column - 1];
            if (a.y.origin) {
                a.tile.each([&](u32 u, u32, u32, u32 slot) { items[u] = narrow(slots[padded(slot)]); });
                window.each(a.y, [&](u32 u, bool exists, T* element) { if (exists) *element = items[u]; });
            }
            __syncthreads();
        }
        if (!a.y.origin && rank == 0 && column < cols) a.totals.at<Sum>(share, column, k) = carried;
    }
}

// Turns the totals of each column's `len` shares into their starts.
KERNEL(scan_totals, Scan) {
    constexpr u32 AHEAD = 32;
    each_place(a.sweep, [&](u64, u64 j, u64 k) {
        Sum sum = {};
        for (u64 first = 0; first < a.len; first += AHEAD) {
            Sum totals[AHEAD];
#pragma unroll
            for (u32 u = 0; u < AHEAD; u++) totals[u] = first + u < a.len ? a.totals.at<Sum>(first + u, j, k) : Sum{};
#pragma unroll
            for (u32 u = 0; u < AHEAD; u++)
                if (first + u < a.len) a.starts.at<Sum>(first + u, j, k) = sum, sum = sum + totals[u];
        }
    });
}
#endif
