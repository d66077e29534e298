// Sorting by merges, selecting the first few, and searching. An element travels as an unsigned key that has
// its order, and its place.

#if PART_BYTES == 8
typedef u64 Key;
#else
typedef u32 Key;
#endif

constexpr Key LAST = ~Key(0), SIGN = LAST / 2 + 1;
constexpr u32 NOWHERE = ~0u;
constexpr u64 DESCENDING = 1, ASCENDING_FROM_NAN = 2;

#if IS_SCALAR
INLINE Key ascending_key(T x) {
    Key bits = x == 0 ? 0 : bits_as<Key>(x);
    return x != x ? LAST : bits ^ (bits < SIGN ? SIGN : LAST);
}

// Zeros and NaNs differ in bits that their keys lack.
INLINE bool is_decodable(Key key) { return key != SIGN && key != LAST && key != 0; }
INLINE T decoded(Key key) { return bits_as<T>(key ^ (key < SIGN ? LAST : SIGN)); }
#else
constexpr Key BIAS = T(-1) < T(0) ? SIGN : 0;
INLINE Key ascending_key(T x) { return (Key)x + BIAS; }
INLINE bool is_decodable(Key) { return true; }
INLINE T decoded(Key key) { return T(key - BIAS); }
#endif

struct Item { Key key; u32 place; };

struct Items { Columns keys, places; };

// One pass over columns of `len` items. With no origin, `from` stands for `x`, and `to` for the results.
struct Sorting {
    Columns x, values, indices;
    Items from, to;
    // Where each tile of a merge starts in its first run.
    Columns splits;
    Sweep sweep;
    TileShape tile;
    // Only the first `kept` of a run count. Runs of `run` items are merged, by `tiles` blocks for each pair.
    u64 order, len, kept, run, tiles;
};

INLINE Item fetch(const Sorting& a, u64 i, u64 j, u64 k) {
    if (a.from.keys.origin) return {a.from.keys.at<Key>(i, j, k), a.from.places.at<u32>(i, j, k)};
    T x = a.x.at<T>(i, j, k);
    return {a.order == DESCENDING ? ~ascending_key(x) : a.order == ASCENDING_FROM_NAN && x != x ? 0 : ascending_key(x), (u32)i};
}

INLINE void deliver(const Sorting& a, Item item, u64 i, u64 j, u64 k) {
    if (a.to.keys.origin) {
        a.to.keys.at<Key>(i, j, k) = item.key, a.to.places.at<u32>(i, j, k) = item.place;
    } else if (i < a.kept) {
        Key key = a.order == DESCENDING ? ~item.key : item.key;
        a.values.at<T>(i, j, k) = is_decodable(key) ? decoded(key) : a.x.at<T>(item.place, j, k);
        if (a.indices.origin) a.indices.at<i64>(i, j, k) = item.place;
    }
}

// Each thread keeps the first FEW of its share of a column. The shares take turns, row by row.
template <u32 FEW> INLINE void select_few(const Sorting& a) {
    constexpr u32 AHEAD = 4;
    auto is_before = [](Item x, Item y) { return x.key < y.key || (x.key == y.key && x.place < y.place); };
    each_place(a.sweep, [&](u64 share, u64 j, u64 k) {
        const u64 shares = a.sweep.shape[0];
        Item first[FEW];
#pragma unroll
        for (u32 n = 0; n < FEW; n++) first[n] = {LAST, NOWHERE};
        for (u64 i = share; i < a.len; i += AHEAD * shares) {
            Item next[AHEAD];
#pragma unroll
            for (u32 u = 0; u < AHEAD; u++) next[u] = i + u * shares < a.len ? fetch(a, i + u * shares, j, k) : Item{LAST, NOWHERE};
#pragma unroll
            for (u32 u = 0; u < AHEAD; u++) {
                if (!is_before(next[u], first[FEW - 1])) continue;
                first[FEW - 1] = next[u];
#pragma unroll
                for (u32 n = FEW - 1; n > 0; n--)
                    if (is_before(first[n], first[n - 1])) exchange(first[n], first[n - 1]);
            }
        }
#pragma unroll
        for (u32 n = 0; n < FEW; n++) deliver(a, first[n], share * FEW + n, j, k);
    });
}

KERNEL(select_1, Sorting) { select_few<1>(a); }
KERNEL(select_4, Sorting) { select_few<4>(a); }
KERNEL(select_16, Sorting) { select_few<16>(a); }

// How many of the first `count` items of a merge come from its first run. That run wins ties.
template <class First, class Second> INLINE u32 split(u32 count, u32 first_len, u32 second_len, First first, Second second) {
    u32 low = count > second_len ? count - second_len : 0, high = lesser(count, first_len);
    while (low < high) {
        u32 middle = low + (high - low) / 2;
        if (first(middle) <= second(count - 1 - middle)) low = middle + 1;
        else high = middle;
    }
    return low;
}

struct Tile {
    Key* keys = (Key*)shared_memory();
    u32* places = (u32*)(keys + PADDED_TILE);

    METHOD Item get(u32 slot) const { return {keys[padded(slot)], places[padded(slot)]}; }
    METHOD void set(u32 slot, Item item) const { keys[padded(slot)] = item.key, places[padded(slot)] = item.place; }

    // Replaces the runs that meet at `middle` by their merge, of which this thread makes its own slots.
    METHOD void merge(u32 start, u32 middle, u32 end) const {
        const u32 count = lesser(threadIdx.x * ITEMS, end) - start;
        u32 p = start + split(count, middle - start, end - middle, [&](u32 n) { return keys[padded(start + n)]; },
                              [&](u32 n) { return keys[padded(middle + n)]; });
        u32 q = middle + count - (p - start);
        Item x = get(p), y = get(q), merged[ITEMS];
        EACH_ITEM(u) {
            bool takes_first = q >= end || (p < middle && x.key <= y.key);
            merged[u] = takes_first ? x : y;
            Item next = get(takes_first ? ++p : ++q);
            if (takes_first) x = next;
            else y = next;
        }
        __syncthreads();
        EACH_ITEM(u) set(threadIdx.x * ITEMS + u, merged[u]);
        __syncthreads();
    }
};

// Sorts each tile's columns. What pads a column has the last key and comes last, so it stays there.
BLOCK_KERNEL(sort_tiles, Sorting) {
    const Tile tile;
    const u64 cols = a.sweep.shape[1], down = (a.len + a.tile.rows() - 1) >> a.tile.log2_rows;
    const u32 own = threadIdx.x * ITEMS;
    EACH_BLOCK(k, y, a.sweep.shape[2]) EACH_BLOCK(task, x, down * ((cols + a.tile.cols() - 1) / a.tile.cols())) {
        const u64 top = task % down * a.tile.rows(), left = task / down * a.tile.cols();
        Item items[ITEMS];
        a.tile.each([&](u32 u, u32 i, u32 j, u32) { items[u] = top + i < a.len && left + j < cols ? fetch(a, top + i, left + j, k) : Item{LAST, NOWHERE}; });
        a.tile.each([&](u32 u, u32, u32, u32 slot) { tile.set(slot, items[u]); });
        __syncthreads();
        EACH_ITEM(u) items[u] = tile.get(own + u);
        EACH_ITEM(round) EACH_ITEM(u)
            if (u % 2 == round % 2 && u + 1 < ITEMS && items[(u + 1) % ITEMS].key < items[u].key) exchange(items[u], items[(u + 1) % ITEMS]);
        EACH_ITEM(u) tile.set(own + u, items[u]);
        __syncthreads();
        for (u32 run = ITEMS; run < a.tile.rows(); run *= 2) {
            const u32 start = own & ~(2 * run - 1);
            tile.merge(start, start + run, start + 2 * run);
        }
        a.tile.each([&](u32, u32 i, u32 j, u32 slot) {
            if (top + i < a.len && left + j < cols && i < a.kept) deliver(a, tile.get(slot), top + i, left + j, k);
        });
        __syncthreads();
    }
}

// Two runs of a column that are merged.
struct Runs {
    u64 first, second;
    u32 first_len, second_len;

    METHOD Runs(const Sorting& a, u64 pair) : first(2 * a.run * pair), second(lesser(first + a.run, a.len)) {
        first_len = lesser(second - first, a.kept), second_len = lesser(lesser(a.run, a.len - second), a.kept);
    }

    // The items of their merge that come before a tile.
    METHOD u32 before(const Sorting& a, u64 tile) const { return lesser(tile * TILE, lesser((u64)first_len + second_len, a.kept)); }
};

KERNEL(find_splits, Sorting) {
    each_place(a.sweep, [&](u64 n, u64 j, u64 k) {
        const Runs runs(a, n / (a.tiles + 1));
        a.splits.at<u32>(n, j, k) = split(runs.before(a, n % (a.tiles + 1)), runs.first_len, runs.second_len,
                                          [&](u32 i) { return a.from.keys.at<Key>(runs.first + i, j, k); },
                                          [&](u32 i) { return a.from.keys.at<Key>(runs.second + i, j, k); });
    });
}

BLOCK_KERNEL(merge_runs, Sorting) {
    const Tile tile;
    const u64 down = a.sweep.shape[0] / (a.tiles + 1) * a.tiles;
    EACH_BLOCK(k, y, a.sweep.shape[2]) EACH_BLOCK(task, x, down * a.sweep.shape[1]) {
        const u64 j = task / down, pair = task % down / a.tiles, n = task % down % a.tiles;
        const Runs runs(a, pair);
        const u32 done = runs.before(a, n), len = runs.before(a, n + 1) - done;
        const u32 taken = a.splits.at<u32>(pair * (a.tiles + 1) + n, j, k), middle = a.splits.at<u32>(pair * (a.tiles + 1) + n + 1, j, k) - taken;
        Item items[ITEMS];
        EACH_ITEM(u) {
            const u32 slot = u * TILE_THREADS + threadIdx.x;
            const u64 i = slot < middle ? runs.first + taken + slot : runs.second + (done - taken) + (slot - middle);
            items[u] = slot < len ? Item{a.from.keys.at<Key>(i, j, k), a.from.places.at<u32>(i, j, k)} : Item{LAST, NOWHERE};
        }
        EACH_ITEM(u) tile.set(u * TILE_THREADS + threadIdx.x, items[u]);
        __syncthreads();
        tile.merge(0, middle, len);
        EACH_ITEM(u) {
            const u32 slot = u * TILE_THREADS + threadIdx.x;
            if (slot < len) deliver(a, tile.get(slot), runs.first + done + slot, j, k);
        }
        __syncthreads();
    }
}

struct Search {
    Columns sorted, x, indices;
    Sweep sweep;
    u64 len, counts_equal;
};

KERNEL(search_sorted, Search) {
    each_place(a.sweep, [&](u64 i, u64 j, u64 k) {
        const Key key = ascending_key(a.x.at<T>(i, j, k));
        u64 low = 0, high = a.len;
        while (low < high) {
            u64 middle = low + (high - low) / 2;
            Key other = ascending_key(a.sorted.at<T>(middle, j, k));
            if (other < key || (a.counts_equal && other == key)) low = middle + 1;
            else high = middle;
        }
        a.indices.at<i64>(i, j, k) = low;
    });
}
