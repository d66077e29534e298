
// The narrow panels of blocked factorizations. These follow tiles.cu, for its arithmetic.
//
// One block factors one matrix's panel, in global memory. Its threads share the rows, and meet at
// a barrier between any write and another thread's read.

struct Panel {
    // Element (i, j) of matrix b is at a[i·down + j·across + b·stride].
    T* a;
    i64 down, across, stride;
    i32* pivots;
    i64 pivot_stride;
    i32* info;
    // For the indefinite panel: dense room for L and for L·D, and for its count of columns.
    T *l, *w;
    i32* done;
    u64 rows, cols;
    // The panel's columns are first..first + width, from row `first` down.
    u64 first, width;
    u32 is_hermitian, is_reversed;
};

#define EACH_INDEX(i, from, to) for (u64 i = (from) + threadIdx.x; i < (to); i += blockDim.x)

INLINE T& element(const Panel& p, u64 i, u64 j) {
    return p.a[(i64)i * p.down + (i64)j * p.across + (i64)blockIdx.x * p.stride];
}

INLINE T difference(T x, T y) { return x + negated(y); }

INLINE T divided(T x, T y) {
    Part scale = normalizer(y);
    return scaled(x, scale) * reciprocal(scaled(y, scale));
}

// The first thread keeps `info`: the first panel clears it, and the first failure stays.
INLINE void start_info(const Panel& p) {
    if (threadIdx.x == 0 && p.first == 0) p.info[blockIdx.x] = 0;
}

INLINE void report(const Panel& p, i32 number) {
    if (threadIdx.x == 0 && p.info[blockIdx.x] == 0) p.info[blockIdx.x] = number;
}

struct Candidate { Widest size; u64 row; };

// The first NaN, or else the first of the largest.
INLINE Candidate better(Candidate x, Candidate y) {
    bool x_nan = x.size != x.size, y_nan = y.size != y.size;
    bool is_tied = x_nan ? y_nan : x.size == y.size;
    return (is_tied ? x.row < y.row : x_nan || x.size > y.size) ? x : y;
}

// Gives every thread the best of their candidates. It is a barrier too.
INLINE Candidate best_of_block(Candidate own) {
    Candidate* all = (Candidate*)shared_memory();
    all[threadIdx.x] = own;
    __syncthreads();
    if (threadIdx.x < FEWEST_THREADS) {
        for (u32 t = threadIdx.x; t < blockDim.x; t += FEWEST_THREADS) own = better(own, all[t]);
        all[threadIdx.x] = own;
    }
    __syncthreads();
    for (u32 t = 0; t < FEWEST_THREADS; t++) own = better(own, all[t]);
    __syncthreads();
    return own;
}

// Factors the lower triangle of the panel's diagonal block, with a thread for each row.
BLOCK_KERNEL(panel_cholesky, Panel) {
    Part* pivot = (Part*)shared_memory();
    u64 i = a.first + threadIdx.x, end = a.first + a.width;
    start_info(a);
    for (u64 k = a.first; k < end; k++) {
        bool has_row = k <= i && i < end;
        T sum = {};
        if (has_row) {
            sum = element(a, i, k);
            for (u64 j = a.first; j < k; j++) sum = fused(negated(element(a, i, j)), conjugate(element(a, k, j)), sum);
        }
        if (i == k) *pivot = real_part(sum);
        __syncthreads();
        if (!(*pivot > 0)) report(a, k + 1);
        Part root = sqrt((Widest)*pivot);
        if (has_row) element(a, i, k) = i == k ? from_real(root) : scaled(sum, 1 / root);
        __syncthreads();
    }
}

// LU with partial pivoting. Rows are exchanged only within the panel.
BLOCK_KERNEL(panel_lu, Panel) {
    u64 end = a.first + a.width;
    start_info(a);
    for (u64 k = a.first; k < end; k++) {
        Candidate best = {-1, k};
        EACH_INDEX(i, k, a.rows) best = better(best, {magnitude(element(a, i, k)), i});
        best = best_of_block(best);
        if (threadIdx.x == 0) a.pivots[blockIdx.x * a.pivot_stride + k] = best.row + 1;
        EACH_INDEX(j, a.first, end) exchange(element(a, k, j), element(a, best.row, j));
        __syncthreads();
        T pivot = element(a, k, k);
        if (is_zero(pivot)) report(a, k + 1);
        EACH_INDEX(i, k + 1, a.rows) {
            T multiplier = is_zero(pivot) ? pivot : divided(element(a, i, k), pivot);
            element(a, i, k) = multiplier;
            for (u64 j = k + 1; j < end; j++) element(a, i, j) = fused(negated(multiplier), element(a, k, j), element(a, i, j));
        }
        __syncthreads();
    }
}

// Makes an LU panel's exchanges in all the other columns.
KERNEL(panel_exchange, Panel) {
    const i32* pivots = a.pivots + blockIdx.x * a.pivot_stride;
    GRID_STRIDE(other, y, a.cols - a.width) {
        u64 j = other < a.first ? other : other + a.width;
        for (u64 k = a.first; k < a.first + a.width; k++) exchange(element(a, k, j), element(a, pivots[k] - 1, j));
    }
}

// Bunch and Kaufman's factorization of a lower triangle. What lies right of the finished columns
// has yet to be updated by `l` times the mirror image of `w`, whose rows follow later exchanges.
struct Indefinite {
    const Panel& p;
    METHOD T& l(u64 i, u64 j) const { return p.l[i + (j - p.first) * p.rows]; }
    METHOD T& w(u64 i, u64 j) const { return p.w[i + (j - p.first) * p.rows]; }
    METHOD T mirrored(T x) const { return conjugate_if(p.is_hermitian, x); }
    // LAPACK's number for a row.
    METHOD i32 number(u64 i) const { return p.is_reversed ? p.rows - i : i + 1; }

    // Puts the updated column j, from row k on, into column `to` of `w`, and gives its largest
    // element off the diagonal.
    METHOD Candidate fetch(u64 k, u64 j, u64 to) const {
        Candidate best = {0, k};
        EACH_INDEX(i, k, p.rows) {
            T sum = i < j ? mirrored(element(p, j, i)) : element(p, i, j);
            for (u64 c = p.first; c < k; c++) sum = fused(negated(l(i, c)), mirrored(w(j, c)), sum);
            w(i, to) = i == j && p.is_hermitian ? real_only(sum) : sum;
            if (i != j) best = better(best, {magnitude(sum), i});
        }
        return best_of_block(best);
    }

    // Gives the order of the next pivot, and the row that its last one is exchanged with.
    METHOD u32 choose(u64 k, u64& other) const {
        // (1 + √17) / 8, for which the elements grow least.
        constexpr Widest THRESHOLD = 0.6403882032022076;
        Candidate in_column = fetch(k, k, k);
        Widest diagonal = magnitude(w(k, k)), least = THRESHOLD * in_column.size;
        other = k;
        if (!(diagonal < least)) return 1;
        Candidate in_row = fetch(k, in_column.row, k + 1);
        if (diagonal > 0 && diagonal >= least * (in_column.size / in_row.size)) return 1;
        other = in_column.row;
        if (magnitude(w(other, k + 1)) < THRESHOLD * in_row.size) return 2;
        EACH_INDEX(i, k, p.rows) w(i, k) = w(i, k + 1);
        return 1;
    }

    // Exchanges `row` with a later one. Columns k to `row` are about to be overwritten.
    METHOD void exchange_rows(u64 k, u64 row, u64 other) const {
        __syncthreads();
        EACH_INDEX(i, row + 1, p.rows) {
            if (i < other) element(p, other, i) = mirrored(element(p, i, row));
            else element(p, i, other) = element(p, i == other ? row : i, row);
        }
        EACH_INDEX(j, p.first, k) exchange(l(row, j), l(other, j));
        EACH_INDEX(j, p.first, row + 1) exchange(w(row, j), w(other, j));
        __syncthreads();
    }

    METHOD void eliminate_one(u64 k) const {
        T pivot = w(k, k);
        if (is_zero(pivot)) report(p, number(k));
        EACH_INDEX(i, k, p.rows) element(p, i, k) = l(i, k) = i == k || is_zero(pivot) ? pivot : divided(w(i, k), pivot);
    }

    // The block is divided by its off-diagonal element first, so that nothing is squared.
    METHOD void eliminate_two(u64 k) const {
        T below = w(k + 1, k), above = mirrored(below);
        T first = divided(w(k, k), above), second = divided(w(k + 1, k + 1), below);
        T excess = difference(first * second, from_real(1));
        if (threadIdx.x == 0) element(p, k, k) = w(k, k), element(p, k + 1, k) = below, element(p, k + 1, k + 1) = w(k + 1, k + 1);
        EACH_INDEX(i, k + 2, p.rows) {
            T x = w(i, k), y = w(i, k + 1);
            element(p, i, k) = l(i, k) = divided(difference(x * second, y), above * excess);
            element(p, i, k + 1) = l(i, k + 1) = divided(difference(y * first, x), below * excess);
        }
    }
};

// It takes one more column than `width` if the last pivot is a block.
BLOCK_KERNEL(panel_indefinite, Panel) {
    Indefinite panel = {a};
    u64 k = a.first, other;
    start_info(a);
    while (k < a.first + a.width) {
        u32 order = panel.choose(k, other);
        if (other != k + order - 1) panel.exchange_rows(k, k + order - 1, other);
        if (order == 1) panel.eliminate_one(k);
        else panel.eliminate_two(k);
        EACH_INDEX(i, k, k + order) a.pivots[panel.number(i) - 1] = order == 1 ? panel.number(other) : -panel.number(other);
        __syncthreads();
        k += order;
    }
    if (threadIdx.x == 0) *a.done = k - a.first;
}
