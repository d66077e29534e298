// gesvd of matrices that are not wide, by reduction to a bidiagonal matrix and QR sweeps. The vectors
// are products of reflectors and rotations, and so orthonormal at any rank.

struct Decompositions {
    // In shared memory `u` takes the place of `a`. Without an origin, no vectors are wanted.
    Stack a, u, vh;
    Part* values;
    i32* info;
    Teams teams;
};

// The sweep of Demmel and Kahan, which has no shift. It moves a zero of the diagonal to the end.
INLINE void unshifted_sweep(Part* d, Part* e, Rotation* lefts, Rotation* rights, Span span) {
    Rotation left = {1, 0}, right = {1, 0};
    _Pragma("unroll 1") for (i32 i = span.first; i < span.last; i++) {
        Part length;
        rights[i] = right = make_rotation(d[i] * right.c, e[i], length);
        if (i > span.first) e[i - 1] = left.s * length;
        lefts[i] = left = make_rotation(left.c * length, d[i + 1] * right.s, d[i]);
    }
    Part corner = d[span.last] * right.c;
    d[span.last] = corner * left.c, e[span.last - 1] = corner * left.s;
}

// The sweep of Golub and Kahan, shifted by the smaller singular value of the last two rows.
INLINE void shifted_sweep(Part* d, Part* e, Rotation* lefts, Rotation* rights, Span span) {
    Part x = absolute(d[span.last - 1]), y = absolute(d[span.last]), square = e[span.last - 1] * e[span.last - 1];
    Part shift = 2 * x / (root(fused(x + y, x + y, square)) + root(fused(x - y, x - y, square))) * y;
    Part upper = d[span.first], coupling = e[span.first];
    Part lead = (absolute(upper) - shift) * (with_sign(1, upper) + shift / upper), bulge = coupling;
    _Pragma("unroll 1") for (i32 i = span.first; i < span.last; i++) {
        Part lower = d[i + 1], next = i + 1 < span.last ? e[i + 1] : 0, above, pivot;
        Rotation right = make_rotation(lead, bulge, above);
        Rotation left = make_rotation(fused(right.c, upper, right.s * coupling), right.s * lower, pivot);
        coupling = fused(right.c, coupling, -right.s * upper), lower *= right.c;
        lead = fused(left.c, coupling, left.s * lower), upper = fused(left.c, lower, -left.s * coupling);
        bulge = left.s * next, coupling = left.c * next;
        if (i > span.first) e[i - 1] = above;
        d[i] = pivot, lefts[i] = left, rights[i] = right;
    }
    d[span.last] = upper, e[span.last - 1] = lead;
}

// A shift would not get past an element of the diagonal that is as good as zero.
INLINE bool is_singular(const Part* d, const Part* e, Span span) {
    Part smallest = absolute(d[span.last]), largest = smallest;
    _Pragma("unroll 2") for (i32 i = span.first; i < span.last; i++) {
        smallest = absolute(d[i]) < smallest ? absolute(d[i]) : smallest;
        largest = larger(largest, absolute(d[i]) + absolute(e[i]));
    }
    return smallest <= EPSILON * largest;
}

// Decomposes `given`, which may be `u` itself. The right side is treated as the left side of the
// transpose, with nothing conjugated, so `v` becomes the transpose of Vᴴ.
INLINE void decompose(const Decompositions& a, const Team& team, Matrices given, Matrices u, Matrices v) {
    i32 rows = a.a.rows, n = a.a.cols;
    bool has_vectors = a.u.origin;
    Workspace work(a.teams.tile, n, 2);
    Lists<T> left_tau = work.left.as<T>(), right_tau = work.right.as<T>();
    Lists<i32> partners = work.left.as<i32>();
    Outcome outcome;

    team.serial([&](i32 m) { work.diagonal[m][0] = find_scale(given, m, a.a, outcome); });
    team.parallel(0, rows, [&](i32 m, i32 i) {
        Part scale = work.diagonal[m][0];
        assign(u.row(m, i), 0, n, [&](i32 j) { return after_scaling(given(m, i, j), scale); });
    });
    _Pragma("unroll 1") for (i32 k = 0; k < n; k++) {
        reduce_column(team, u.from(k, k), rows - k, n - k, left_tau, k);
        if (k + 1 < n) reduce_column(team, u.from(k, k + 1).transposed(), n - k - 1, rows - k, right_tau, k);
    }
    team.parallel(0, n, [&](i32 m, i32 k) {
        work.diagonal[m][k] = real_part(u(m, k, k));
        if (k + 1 == n) return;
        work.off_diagonal[m][k] = real_part(u(m, k, k + 1));
        if (has_vectors) assign(v.column(m, k + 1), k + 2, n, [&](i32 j) { return u(m, k, j); });
    });
    if (has_vectors) {
        multiply_inner_reflectors(team, v, n, right_tau);
        multiply_reflectors(team, u, rows, a.u.cols, left_tau, n);
    }

    // The rows of both factors are shared out as one list.
    auto row = [&](i32 m, i32 i) { return i < n ? v.row(m, i) : u.row(m, i - n); };
    auto sweep = [&](i32 m, Span span) {
        Part *d = work.diagonal[m], *e = work.off_diagonal[m];
        if (is_singular(d, e, span)) unshifted_sweep(d, e, work.left[m], work.right[m], span);
        else shifted_sweep(d, e, work.left[m], work.right[m], span);
    };
    // The shift is rounded as the diagonal is, and cannot part values that are closer than this.
    constexpr Part TOLERANCE = 2 * EPSILON;
    diagonalize(team, work, n, TOLERANCE, has_vectors, outcome, sweep, [&] {
        team.parallel(0, n + rows, [&](i32 m, i32 i) { rotate(row(m, i), i < n ? work.right[m] : work.left[m], work.spans[m]); });
    });

    team.serial([&](i32 m) {
        sort(work.diagonal[m], partners[m], n, [](Part value) { return -absolute(value); });
        work.off_diagonal[m][0] = outcome.unscale;
        a.info[team.tile.first + m] = outcome.info;
    });
    team.parallel(0, has_vectors ? n + rows : n, [&](i32 m, i32 i) {
        const Part* values = work.diagonal[m];
        if (i < n) a.values[(team.tile.first + m) * n + i] = absolute(values[i]) * work.off_diagonal[m][0];
        if (!has_vectors) return;
        Vector x = row(m, i);
        reorder(x, partners[m], n);
        if (i < n) assign(x, 0, n, [&](i32 j) { return values[j] < 0 ? negated(x[j]) : x[j]; });
    });
}

BLOCK_KERNEL(small_gesvd, Decompositions) {
    Team team(a.teams);
    Matrices u = matrices_of(a.a), v = {(T*)shared_memory() + a.vh.start, 1, a.vh.down, a.vh.pitch};
    fetch<T>(a.a, team.tile);
    await_fetches();
    decompose(a, team, u, u, v);
    if (!a.u.origin) return;
    write_back(a.u, team.tile);
    write_back(a.vh, team.tile);
}

// For matrices that shared memory cannot hold. A block works on one, where it lies.
BLOCK_KERNEL(small_gesvd_in_place, Decompositions) {
    Team team(a.teams);
    auto in_place = [&](const Stack& s) { return Matrices{(T*)s.origin + team.tile.first * s.stride, 1, (i32)s.ld, 0}; };
    decompose(a, team, in_place(a.a), a.u.origin ? in_place(a.u) : in_place(a.a), in_place(a.vh).transposed());
}
