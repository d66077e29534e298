// Systems with a few diagonals, by the steps that the CPU takes. A team of neighbouring threads has one system.

struct Banded {
    Columns a, b;
    // For each system: the factors, a vector, and five columns of integers for the swaps and two pairs of shifts.
    Columns band, probe, integers;
    Part* rconds;
    i64* places;
    i64 n, lower, upper, cols, count, team;
};

#if IS_COMPLEX
INLINE T operator-(T x, T y) { return {x.re - y.re, x.im - y.im}; }
INLINE T reciprocal(T x) { return scaled(conjugate(x), 1 / (x.re * x.re + x.im * x.im)); }
INLINE T from_real(Part x) { return {x, 0}; }
#else
INLINE T reciprocal(T x) { return 1 / x; }
INLINE T from_real(Part x) { return x; }
#endif

INLINE Part magnitude(Part x) { return x < 0 ? -x : x; }
INLINE Part size_of(T x) { return magnitude(real_part(x)) + magnitude(imaginary_part(x)); }
template <class V> INLINE V greater(V x, V y) { return x > y || x != x ? x : y; }

INLINE float probe(u32 i) {
    u32 mixed = (i + 1) * 0x9E3779B9u;
    mixed = (mixed ^ mixed >> 15) * 0x85EBCA6Bu;
    return bits_as<float>((mixed & 1u << 31) | 0x3F000000 | (mixed >> 8 & 0x7FFFFF));
}

// Runs `index` over 0..count, shared among the team.
#define SHARE(index, count) for (i64 index = lane; index < (count); index += a.team)
// Runs it over the lines from `before` ahead of one to `after` behind it.
#define AROUND(index, line, before, after) for (i64 index = greater(line - (before), 0ll); index < lesser(line + (after) + 1, a.n); index++)

struct System {
    const Banded& a;
    // A thread that has no system gets no share of any work, and only keeps the others company at barriers.
    i64 k, lane;

    METHOD T given(i64 i, i64 j) const { return a.a.at<T>(a.upper + i - j, j, k); }
    METHOD T& at(i64 i, i64 j) const { return a.band.at<T>(a.lower + a.upper + i - j, j, k); }
    METHOD int& swap(i64 j) const { return a.integers.at<int>(j, 4, k); }
    METHOD int& row_shift(int pair, i64 i) const { return a.integers.at<int>(i, 2 * pair, k); }
    METHOD int& col_shift(int pair, i64 j) const { return a.integers.at<int>(j, 2 * pair + 1, k); }

    METHOD void sync() const {
        if (a.team > 1) __syncthreads();
    }

    template <class V, class Join> METHOD V joined(V own, Join join) const {
        V* all = (V*)shared_memory() + (threadIdx.x & ~(a.team - 1));
        all[threadIdx.x & (a.team - 1)] = own;
        __syncthreads();
        own = all[0];
        for (u32 other = 1; other < a.team; other++) own = join(own, all[other]);
        __syncthreads();
        return own;
    }

    // Finds both pairs of shifts, and gives the better.
    METHOD int find_shifts() const {
        i64 advantage = 0;
        for (int round = 0; round < 2; round++) {
            SHARE(line, a.n) {
                int of_row = -BEYOND_ANY_SHIFT, of_col = -BEYOND_ANY_SHIFT;
                AROUND(j, line, a.lower, a.upper) of_row = greater(of_row, exponent_of(given(line, j)) + (round ? col_shift(1, j) : 0));
                AROUND(i, line, a.upper, a.lower) of_col = greater(of_col, exponent_of(given(i, line)) + (round ? row_shift(0, i) : 0));
                row_shift(round, line) = -of_row, col_shift(1 - round, line) = -of_col;
                advantage += round ? of_col - of_row : of_row - of_col;
            }
            sync();
        }
        return joined(advantage, [](i64 x, i64 y) { return x + y; }) > 0;
    }

    // Gives the largest pivot. The smallest one's size and place are left in the others.
    METHOD Part factor(Part& smallest, i64& place) const {
        Part most = 0;
        for (i64 j = 0, reach = 0; j < a.n; j++) {
            const i64 below = lesser(a.lower, a.n - 1 - j);
            const T diagonal = at(j, j);
            T pivot = diagonal;
            i64 down = 0;
            for (i64 i = 1; i <= below; i++)
                if (size_of(at(j + i, j)) > size_of(pivot)) pivot = at(j + i, j), down = i;
            if (size_of(pivot) < smallest && smallest >= LEAST_PIVOT) smallest = size_of(pivot), place = j;
            most = greater(most, size_of(pivot)), reach = lesser(greater(reach, j + down + a.upper), a.n - 1);
            const T inverse = reciprocal(pivot);
            sync();
            if (lane == 0) at(j, j) = inverse, swap(j) = down;
            SHARE(i, below) at(j + i + 1, j) = (i + 1 == down ? diagonal : at(j + i + 1, j)) * inverse;
            if (down > 0) SHARE(c, reach - j) exchange(at(j, j + c + 1), at(j + down, j + c + 1));
            sync();
            SHARE(n, below * (reach - j)) {
                const i64 c = j + 1 + n / below, i = j + 1 + n % below;
                at(i, c) = at(i, c) - at(i, j) * at(j, c);
            }
            sync();
        }
        return most;
    }

    METHOD void substitute(const Columns& x, i64 cols) const {
        for (i64 j = 0; j < a.n; j++) {
            const i64 below = lesser(a.lower, a.n - 1 - j);
            SHARE(c, cols) if (swap(j) > 0) exchange(x.at<T>(j, c, k), x.at<T>(j + swap(j), c, k));
            sync();
            SHARE(n, below * cols) {
                const i64 c = n / below, i = j + 1 + n % below;
                x.at<T>(i, c, k) = x.at<T>(i, c, k) - at(i, j) * x.at<T>(j, c, k);
            }
            sync();
        }
        // Each unknown is divided by its pivot only at the end, which saves a barrier in each step.
        for (i64 j = a.n - 1; j > 0; j--) {
            const i64 above = lesser(a.lower + a.upper, j);
            SHARE(n, above * cols) {
                const i64 c = n / above, i = j - 1 - n % above;
                x.at<T>(i, c, k) = x.at<T>(i, c, k) - at(i, j) * (x.at<T>(j, c, k) * at(j, j));
            }
            sync();
        }
        SHARE(j, a.n) for (i64 c = 0; c < cols; c++) x.at<T>(j, c, k) = x.at<T>(j, c, k) * at(j, j);
        sync();
    }

    METHOD void solve() const {
        auto largest = [&](Part own) { return joined(own, [](Part x, Part y) { return greater(x, y); }); };
        const i64 nowhere = a.n * a.n;
        const int pair = find_shifts();
        i64 first_bad = nowhere, place = 0;
        SHARE(j, a.n) {
            for (i64 row = 0; row <= 2 * a.lower + a.upper; row++) a.band.at<T>(row, j, k) = T{};
            AROUND(i, j, a.upper, a.lower) {
                if (!is_zero(given(i, j) - given(i, j))) first_bad = lesser(first_bad, i + j * a.n);
                at(i, j) = shifted(given(i, j), row_shift(pair, i) + col_shift(pair, j));
            }
        }
        first_bad = joined(first_bad, [](i64 x, i64 y) { return lesser(x, y); });
        Part norm = 0, growth = 0, smallest = 1 / LEAST_PIVOT;
        SHARE(i, a.n) {
            Part sum = 0;
            AROUND(j, i, a.lower, a.upper) sum += size_of(at(i, j));
            norm = greater(norm, sum), a.probe.at<T>(i, 0, k) = from_real(probe(i));
        }
        norm = largest(norm);
        norm = greater(norm, factor(smallest, place));
        for (int round = 0; round < 2; round++) {
            substitute(a.probe, 1);
            Part most = 0;
            SHARE(i, a.n) most = greater(most, size_of(a.probe.at<T>(i, 0, k)));
            most = largest(most), growth = greater(growth, most);
            SHARE(i, a.n) a.probe.at<T>(i, 0, k) = scaled(a.probe.at<T>(i, 0, k), 1 / most);
            sync();
        }
        SHARE(i, a.n) for (i64 c = 0; c < a.cols; c++) a.b.at<T>(i, c, k) = shifted(a.b.at<T>(i, c, k), row_shift(pair, i));
        sync();
        substitute(a.b, a.cols);
        SHARE(i, a.n) for (i64 c = 0; c < a.cols; c++) a.b.at<T>(i, c, k) = shifted(a.b.at<T>(i, c, k), col_shift(pair, i));
        if (lane > 0) return;
        const Part rcond = smallest >= LEAST_PIVOT && growth == growth ? 1 / (norm * growth) : 0;
        a.rconds[k] = first_bad < nowhere ? bits_as<Part>(~PartBits(0)) : rcond == rcond ? rcond : 0;
        a.places[k] = first_bad < nowhere ? first_bad : place;
    }
};

BLOCK_KERNEL(band_solve, Banded) {
    const i64 teams = blockDim.x / a.team;
    EACH_BLOCK(block, x, (a.count + teams - 1) / teams) {
        const i64 k = block * teams + threadIdx.x / a.team;
        System{a, lesser(k, a.count - 1), k < a.count ? threadIdx.x % a.team : 1ll << 62}.solve();
    }
}
