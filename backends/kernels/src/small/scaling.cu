// The steps around LU in linalg's batches.

INLINE bool is_finite(T a) { return real_part(a) - real_part(a) == 0 && imaginary_part(a) - imaginary_part(a) == 0; }

// The shift of a line, once its elements have been shifted by `first`, if there is that.
INLINE i32 shift_of(Vector line, i32 length, const i32* first) {
    i32 largest = -BEYOND_ANY_SHIFT;
    _Pragma("unroll 4") for (i32 i = 0; i < length; i++) {
        i32 exponent = exponent_of(line[i]) + (first ? first[i] : 0);
        largest = exponent > largest ? exponent : largest;
    }
    return -largest;
}

INLINE Part sum_of_moduli(Vector line, i32 length) {
    Part sum = 0;
    _Pragma("unroll 4") for (i32 i = 0; i < length; i++)
        sum += IS_COMPLEX ? root(real_part(line[i] * conjugate(line[i]))) : magnitude(line[i]);
    return sum;
}

// A tile's matrices are followed by a sum for each column, and those by the shifts, if there are any.
struct Norms {
    Stack a;
    Teams teams;
    Part* norms;
};

INLINE Lists<Part> sums_of(const Norms& a) {
    return {(Part*)((T*)shared_memory() + a.teams.tile * a.a.pitch), (i32)a.a.rows | 1};
}

// Stores and gives the largest of a matrix's sums, or NaN if one is.
INLINE Part store_norm(const Norms& a, const Team& team, i32 m) {
    Part norm = 0, *sums = sums_of(a)[m];
    _Pragma("unroll 4") for (u32 j = 0; j < a.a.rows; j++) norm = sums[j] > norm || sums[j] != sums[j] ? sums[j] : norm;
    return a.norms[team.tile.first + m] = norm;
}

BLOCK_KERNEL(small_one_norms, Norms) {
    Team team(a.teams);
    i32 n = a.a.rows;
    fetch<T>(a.a, team.tile);
    await_fetches();
    team.parallel(0, n, [&](i32 m, i32 j) { sums_of(a)[m][j] = sum_of_moduli(matrices_of(a.a).column(m, j), n); });
    team.serial([&](i32 m) { store_norm(a, team, m); });
}

struct Equilibration {
    Norms given;
    Stack scaled;
    i32 *rows, *cols;
    i64* places;
};

BLOCK_KERNEL(small_equilibrate, Equilibration) {
    Team team(a.given.teams);
    Matrices all = matrices_of(a.scaled);
    Lists<Part> sums = sums_of(a.given);
    i32 n = a.scaled.rows;
    // The shifts of the rows and of the columns if the rows go first, then the same if the columns do, and
    // then where the better pair starts.
    Lists<i32> shifts = {(i32*)sums[a.given.teams.tile], 4 * n + 1};
    fetch<T>(a.given.a, team.tile);
    await_fetches();
    team.parallel(0, n, [&](i32 m, i32 i) {
        shifts[m][i] = shift_of(all.row(m, i), n, nullptr);
        shifts[m][3 * n + i] = shift_of(all.column(m, i), n, nullptr);
    });
    team.parallel(0, n, [&](i32 m, i32 i) {
        shifts[m][n + i] = shift_of(all.column(m, i), n, shifts[m]);
        shifts[m][2 * n + i] = shift_of(all.row(m, i), n, shifts[m] + 3 * n);
    });
    team.serial([&](i32 m) {
        i32 advantage = 0;
        _Pragma("unroll 4") for (i32 i = 0; i < 2 * n; i++) advantage += shifts[m][2 * n + i] - shifts[m][i];
        shifts[m][4 * n] = advantage > 0 ? 2 * n : 0;
    });
    team.parallel(0, n, [&](i32 m, i32 j) {
        const i32 *rows = shifts[m] + shifts[m][4 * n], *cols = rows + n;
        Vector column = all.column(m, j);
        assign(column, 0, n, [&](i32 i) { return shifted(column[i], rows[i] + cols[j]); });
        sums[m][j] = sum_of_moduli(column, n);
        u64 at = (team.tile.first + m) * n + j;
        a.rows[at] = rows[j], a.cols[at] = cols[j];
    });
    team.serial([&](i32 m) {
        i32 place = 0;
        if (!is_finite(from_real(store_norm(a.given, team, m))))
            while (place < n * n - 1 && is_finite(all(m, place % n, place / n))) place++;
        a.places[team.tile.first + m] = place;
    });
    write_back(a.scaled, team.tile);
}

// The next two read little, so one thread does for a column, or for a diagonal, of any length.

struct Normalization {
    T *x, *y;
    i32 *rows, *sizes;
    i64 ld, stride;
    u64 height, width, count;
};

KERNEL(small_normalize_columns, Normalization) {
    GRID_STRIDE(index, x, a.width * a.count) {
        u64 m = index / a.width;
        Vector column = {a.x + m * a.stride + (index - m * a.width) * a.ld, 1};
        const i32* rows = a.rows + m * a.height;
        i32 shift = shift_of(column, a.height, rows);
        assign({a.y + index * a.height, 1}, 0, a.height, [&](i32 i) { return shifted(column[i], rows[i] + shift); });
        a.sizes[index] = -shift;
    }
}

struct Determinants {
    T *lu, *y;
    i32 *pivots, *rows, *cols;
    u64 n, count;
};

// Gives a number of about 1, and adds the exponent that it took out to `total`.
INLINE T without_exponent(T value, i64& total) {
    i32 exponent = exponent_of(value);
    if (exponent == NO_EXPONENT) return value;
    total += exponent;
    return shifted(value, -exponent);
}

KERNEL(small_determinants, Determinants) {
    GRID_STRIDE(m, x, a.count) {
        T product = from_real(1);
        i64 exponent = 0;
        _Pragma("unroll 1") for (u64 i = 0; i < a.n; i++) {
            u64 line = m * a.n + i;
            T pivot = without_exponent(a.lu[line * a.n + i], exponent);
            product = without_exponent(product * ((u64)a.pivots[line] == i + 1 ? pivot : negated(pivot)), exponent);
            exponent -= a.rows[line] + a.cols[line];
        }
        a.y[m] = shifted(product, exponent > BEYOND_ANY_SHIFT ? BEYOND_ANY_SHIFT : exponent < -BEYOND_ANY_SHIFT ? -BEYOND_ANY_SHIFT : exponent);
    }
}
