// potrf or getrf. The threads of a matrix exchange one line a step through shared memory.

struct Factoring {
    Stack a;
    i32 *pivots, *info;
    u32 total, tile;
};

#if IS_CHOLESKY
// A line is a column. Step k shares it before it is scaled, so that one barrier is enough.
INLINE i32 factor(const Lane& lane, i32 (&)[ROWS]) {
    T own[ROWS][N] = {};
    i32 info = 0;
    UNROLL for (u32 j = 0; j < N; j++)
        UNROLL for (u32 r = j / LANES; r < ROWS; r++)
            if (lane.has(r)) own[r][j] = lane.lines[j].at[lane.row(r)];
    UNROLL for (u32 k = 0; k < N; k++) {
        Line& column = lane.lines[k];
        UNROLL for (u32 r = k / LANES; r < ROWS; r++)
            if (k > 0 && LANES > 1 && lane.has(r)) column.at[lane.row(r)] = own[r][k];
        sync_lanes();
        auto element = [&](u32 i) { return LANES > 1 ? column.at[i] : own[i / LANES][k]; };
        Part pivot = real_part(element(k)), inverse = inverse_root(pivot), root = pivot * inverse;
        if (!info && !(root > 0)) info = k + 1;
        T multipliers[ROWS];
        UNROLL for (u32 r = k / LANES; r < ROWS; r++)
            multipliers[r] = scaled(scaled(own[r][k], inverse), -inverse);
        UNROLL for (u32 j = k + 1; j < N; j++) {
            T partner = conjugate(element(j));
            UNROLL for (u32 r = j / LANES; r < ROWS; r++) own[r][j] = fused(multipliers[r], partner, own[r][j]);
        }
        UNROLL for (u32 r = k / LANES; r < ROWS; r++) own[r][k] = scaled(own[r][k], inverse);
        // One Newton step rounds the root as a square root would.
        root = fused(fused(-root, root, pivot), inverse * (Part)0.5, root);
        if (lane.index == k % LANES) own[k / LANES][k] = from_real(root);
    }
    sync_lanes();
    UNROLL for (u32 j = 0; j < N; j++)
        UNROLL for (u32 r = j / LANES; r < ROWS; r++)
            if (lane.has(r)) lane.lines[j].at[lane.row(r)] = own[r][j];
    return info;
}
#else
// The first largest element of a line, from `first` on.
static __device__ __attribute__((noinline)) u32 first_largest(const Line& line, u32 first) {
    u32 best = first;
    _Pragma("unroll 1") for (u32 i = first + 1; i < N; i++)
        if (magnitude(line.at[i]) > magnitude(line.at[best])) best = i;
    return best;
}

// A line is a row. Rows stay in their registers and only change their `place`. The pivot's row is
// shared by writing it where it finally belongs, after which its registers may hold anything.
INLINE i32 factor(const Lane& lane, i32 (&pivots)[ROWS]) {
    // A key is the top of a magnitude, then a set bit, then the place counted backwards.
    constexpr u32 PLACES = LARGEST_ORDER - 1;
    u32* keys = (u32*)&lane.lines[N];
    T own[ROWS][N] = {};
    i32 place[ROWS], info = 0;
    UNROLL for (u32 r = 0; r < ROWS; r++) {
        place[r] = lane.has(r) ? lane.row(r) : -1;
        UNROLL for (u32 j = 0; j < N; j++)
            if (lane.has(r)) own[r][j] = lane.lines[lane.row(r)].at[j];
    }
    UNROLL for (i32 k = 0; k < N; k++) {
        Line& row = lane.lines[k];
        u32 key[ROWS], best = 0;
        UNROLL for (u32 r = 0; r < ROWS; r++) {
            key[r] = place[r] < k ? 0 : (top_word(magnitude(own[r][k])) << 1 | 2 * PLACES + 1) - place[r];
            best = key[r] > best ? key[r] : best;
        }
        if (LANES > 1) {
            keys[lane.index] = best;
            __syncthreads();
            UNROLL for (u32 i = 0; i < LANES; i++) best = keys[i] > best ? keys[i] : best;
        }
        i32 chosen = ~best & PLACES;
        bool is_close = false;
        UNROLL for (u32 r = 0; r < ROWS; r++) is_close |= (key[r] ^ best) - 1 < PLACES;
        _Pragma("unroll 1") while (true) {
            UNROLL for (u32 r = 0; r < ROWS; r++)
                if (place[r] == chosen) UNROLL for (i32 j = k; j < N; j++) row.at[j] = own[r][j];
            if (!(LANES > 1 ? __syncthreads_or(is_close) : is_close)) break;
            // The keys cannot tell the largest, so the whole magnitudes have to.
            UNROLL for (u32 r = 0; r < ROWS; r++)
                if (place[r] >= k) row.at[place[r]] = own[r][k];
            sync_lanes();
            chosen = first_largest(row, k), is_close = false;
            sync_lanes();
        }
        if (lane.index == k % LANES) pivots[k / LANES] = chosen + 1;
        T pivot = row.at[k];
        if (!info && is_zero(pivot)) info = k + 1;
        Part scale = normalizer(pivot);
        T inverse = reciprocal(is_zero(pivot) ? from_real(1) : scaled(pivot, scale));
        UNROLL for (u32 r = 0; r < ROWS; r++) {
            place[r] = place[r] == chosen ? k : place[r] == k ? chosen : place[r];
            own[r][k] = scaled(own[r][k], scale) * inverse;
        }
        UNROLL for (i32 j = k + 1; j < N; j++) {
            T partner = negated(row.at[j]);
            UNROLL for (u32 r = 0; r < ROWS; r++) own[r][j] = fused(own[r][k], partner, own[r][j]);
        }
    }
    UNROLL for (u32 r = 0; r < ROWS; r++)
        UNROLL for (i32 j = 0; j < N - 1; j++)
            if (j < place[r]) lane.lines[place[r]].at[j] = own[r][j];
    return info;
}
#endif

BLOCK_KERNEL(small_factor, Factoring) {
    Tile tile(a.total, a.tile);
    Lane lane;
    i32 pivots[ROWS] = {};
    fetch<T>(a.a, tile);
    await_fetches();
    i32 info = factor(lane, pivots);
    write_back(a.a, tile);
    if (lane.matrix >= tile.count) return;
    u64 matrix = tile.first + lane.matrix;
    if (lane.index == 0) a.info[matrix] = info;
    UNROLL for (u32 r = 0; r < ROWS; r++)
        if (!IS_CHOLESKY && lane.has(r)) a.pivots[matrix * N + lane.row(r)] = pivots[r];
}
