// heevd, by reduction to a tridiagonal matrix and QR sweeps with Wilkinson's shift.

struct Eigenproblems {
    // The triangle lies one column after the vectors, which puts each reflector where
    // `multiply_inner_reflectors` takes it. Without an origin, no vectors are wanted.
    Stack triangle, vectors;
    Part* values;
    i32* info;
    Teams teams;
};

// Leaves the reflectors below the subdiagonal. Both triangles are kept, so that a thread needs only
// its own column. The column before `a` is room for a product.
INLINE void tridiagonalize(const Team& team, Matrices a, i32 n, const Workspace& work, Lists<T> tau) {
    _Pragma("unroll 1") for (i32 k = 0; k < n - 1; k++) {
        Matrices below = a.from(k + 1, 0), rest = a.from(k + 1, k + 1);
        i32 length = n - k - 1;
        team.serial([&](i32 m) {
            Vector v = below.column(m, k);
            tau[m][k] = make_reflector(v, length);
            work.diagonal[m][k] = real_part(a(m, k, k)), work.off_diagonal[m][k] = real_part(v[0]);
            v[0] = from_real(1);
        });
        team.parallel(0, length, [&](i32 m, i32 j) {
            below(m, j, -1) = tau[m][k] * add_products(from_real(0), rest.column(m, j), below.column(m, k), 0, length);
        });
        // With p = tau·A·v, the reflected matrix is A − p·vᴴ − v·(p − tau·(pᴴ·v)·v)ᴴ.
        team.parallel(0, length, [&](i32 m, i32 j) {
            Vector v = below.column(m, k), p = below.column(m, -1), x = rest.column(m, j);
            Part overlap = real_part(tau[m][k] * add_products(from_real(0), p, v, 0, length));
            T of_p = negated(conjugate(v[j])), of_v = conjugate(combined(overlap, v[j], -1, p[j]));
            assign(x, 0, length, [&](i32 i) { return fused(of_v, v[i], fused(of_p, p[i], x[i])); });
        });
    }
    team.serial([&](i32 m) { work.diagonal[m][n - 1] = real_part(a(m, n - 1, n - 1)); });
}

// One implicit QR sweep down a tridiagonal block, which changes the diagonal by differences.
INLINE void tridiagonal_sweep(Part* d, Part* e, Rotation* rotations, Span span) {
    Part gap = (d[span.last - 1] - d[span.last]) / 2, square = e[span.last - 1] * e[span.last - 1];
    Part lead = d[span.first] - d[span.last] + square / (gap + with_sign(root(fused(gap, gap, square)), gap));
    Part upper = d[span.first], lower = d[span.first + 1], coupling = e[span.first], bulge = coupling;
    _Pragma("unroll 2") for (i32 i = span.first; i < span.last; i++) {
        // Loaded a step ahead, and so in the last from the spare element of each list.
        Part next_coupling = e[i + 1], next_lower = d[i + 2], length;
        Rotation turn = make_rotation(lead, bulge, length);
        Part mixed = fused(lower - upper, turn.s, 2 * coupling * turn.c);
        lead = fused(turn.c, mixed, -coupling);
        if (i > span.first) e[i - 1] = length;
        d[i] = fused(turn.s, mixed, upper), rotations[i] = turn;
        upper = fused(-turn.s, mixed, lower), lower = next_lower;
        bulge = turn.s * next_coupling, coupling = turn.c * next_coupling;
    }
    d[span.last] = upper, e[span.last - 1] = lead;
}

BLOCK_KERNEL(small_heevd, Eigenproblems) {
    Team team(a.teams);
    i32 n = a.triangle.rows;
    bool has_vectors = a.vectors.origin;
    Workspace work(a.teams.tile, n, 1);
    Matrices matrix = matrices_of(a.triangle), vectors = matrix.from(0, -1);
    Lists<T> tau = work.left.as<T>();
    Lists<i32> partners = work.left.as<i32>();
    Outcome outcome;
    fetch<T>(a.triangle, team.tile);
    await_fetches();

    team.serial([&](i32 m) {
        if (IS_COMPLEX) assign({&matrix(m, 0, 0), matrix.across + 1}, 0, n, [&](i32 i) { return real_only(matrix(m, i, i)); });
        work.diagonal[m][0] = find_scale(matrix, m, a.triangle, outcome);
    });
    team.parallel(0, n, [&](i32 m, i32 j) {
        Part scale = work.diagonal[m][0];
        _Pragma("unroll 1") for (i32 i = first_row(a.triangle, j); i < end_row(a.triangle, j); i++) {
            T element = after_scaling(matrix(m, i, j), scale);
            matrix(m, j, i) = conjugate(element), matrix(m, i, j) = element;
        }
    });
    tridiagonalize(team, matrix, n, work, tau);
    if (has_vectors) multiply_inner_reflectors(team, vectors, n, tau);
    diagonalize(
        team, work, n, EPSILON / 2, has_vectors, outcome,
        [&](i32 m, Span span) { tridiagonal_sweep(work.diagonal[m], work.off_diagonal[m], work.left[m], span); },
        [&] { team.parallel(0, n, [&](i32 m, i32 i) { rotate(vectors.row(m, i), work.left[m], work.spans[m]); }); });

    team.serial([&](i32 m) {
        sort(work.diagonal[m], partners[m], n, [](Part value) { return value; });
        work.off_diagonal[m][0] = outcome.unscale;
        a.info[team.tile.first + m] = outcome.info;
    });
    team.parallel(0, n, [&](i32 m, i32 i) {
        a.values[(team.tile.first + m) * n + i] = work.diagonal[m][i] * work.off_diagonal[m][0];
        if (has_vectors) reorder(vectors.row(m, i), partners[m], n);
    });
    if (has_vectors) write_back(a.vectors, team.tile);
}
