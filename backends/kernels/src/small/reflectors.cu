// Householder reflectors I − tau·v·vᴴ, stored as in LAPACK: v starts with a 1 that is left out.

// Between SMALL and its reciprocal, numbers can be squared and added without losing digits.
#if PART_BYTES == 4
constexpr Part EPSILON = 1.1920929e-7f, SMALL = 1e-15f;
INLINE Part with_sign(Part a, Part sign) { return copysignf(a, sign); }
#else
constexpr Part EPSILON = 2.220446049250313e-16, SMALL = 1e-140;
INLINE Part with_sign(Part a, Part sign) { return copysign(a, sign); }
#endif

INLINE Part larger(Part a, Part b) { return a > b ? a : b; }

INLINE Part add_square(Part sum, T a) {
    sum = fused(real_part(a), real_part(a), sum);
    return IS_COMPLEX ? fused(imaginary_part(a), imaginary_part(a), sum) : sum;
}

// What follows from a vector's first element and the sum of the others' squares, if those are safe.
struct Reflector {
    Part norm;
    // The others times `inverse` are v.
    T inverse, tau;
    METHOD Reflector(T head, Part tail) {
        norm = with_sign(root(add_square(tail, head)), real_part(head));
        T pivot = head + from_real(norm);
        inverse = reciprocal(pivot);
#if IS_COMPLEX
        tau = {pivot.re / norm, pivot.im / norm};
#else
        tau = pivot / norm;
#endif
    }
};

// Finds the reflector whose adjoint turns x into a real multiple of the first unit vector. That
// number replaces x[0], v replaces the rest, and tau is returned.
INLINE T make_reflector(Vector x, i32 length) {
    T head = x[0];
    Part tail = 0, unscale = 1;
    _Pragma("unroll 4") for (i32 i = 1; i < length; i++) tail = add_square(tail, x[i]);
    if (!(tail > SMALL * SMALL && add_square(tail, head) < 1 / (SMALL * SMALL))) {
        bool is_reduced = imaginary_part(head) == 0;
        Part largest = magnitude(head);
        _Pragma("unroll 1") for (i32 i = 1; i < length; i++)
            is_reduced &= is_zero(x[i]), largest = larger(largest, magnitude(x[i]));
        if (is_reduced) return from_real(0);
        Part scale = normalizer(from_real(largest));
        head = scaled(head, scale), unscale = 1 / scale, tail = 0;
        _Pragma("unroll 1") for (i32 i = 1; i < length; i++) tail = add_square(tail, x[i] = scaled(x[i], scale));
    }
    Reflector found(head, tail);
    assign(x, 1, length, [&](i32 i) { return x[i] * found.inverse; });
    x[0] = from_real(-found.norm * unscale);
    return found.tau;
}

// x = (I − tau·v·vᴴ)·x
INLINE void reflect(Vector v, T tau, Vector x, i32 length) {
    if (is_zero(tau)) return;
    T factor = negated(tau * add_products(x[0], v, x, 1, length));
    x[0] = x[0] + factor;
    assign(x, 1, length, [&](i32 i) { return fused(factor, v[i], x[i]); });
}

// Replaces the first column of `a` by its reflector, whose tau is the k-th, and reflects the others.
INLINE void reduce_column(const Team& team, Matrices a, i32 rows, i32 cols, Lists<T> tau, i32 k) {
    team.serial([&](i32 m) { tau[m][k] = make_reflector(a.column(m, 0), rows); });
    team.parallel(1, cols, [&](i32 m, i32 j) { reflect(a.column(m, 0), conjugate(tau[m][k]), a.column(m, j), rows); });
}

// Replaces `a` by the leading columns of the product of the first `count` reflectors that it holds.
INLINE void multiply_reflectors(const Team& team, Matrices a, i32 rows, i32 cols, Lists<T> tau, i32 count) {
    team.parallel(count, cols, [&](i32 m, i32 j) {
        assign(a.column(m, j), 0, rows, [&](i32 i) { return from_real(i == j); });
    });
    _Pragma("unroll 1") for (i32 k = count - 1; k >= 0; k--) {
        Matrices rest = a.from(k, k);
        team.parallel(1, cols - k, [&](i32 m, i32 j) { reflect(rest.column(m, 0), tau[m][k], rest.column(m, j), rows - k); });
        team.parallel(0, rows, [&](i32 m, i32 i) {
            T factor = negated(tau[m][k]), &element = a(m, i, k);
            element = i < k ? from_real(0) : i == k ? from_real(1) + factor : factor * element;
        });
    }
}

// The same for a square whose first row and column are the identity's, and the rest reflectors.
INLINE void multiply_inner_reflectors(const Team& team, Matrices a, i32 n, Lists<T> tau) {
    team.parallel(0, n, [&](i32 m, i32 i) { a(m, i, 0) = a(m, 0, i) = from_real(i == 0); });
    multiply_reflectors(team, a.from(1, 1), n - 1, n - 1, tau, n - 1);
}
