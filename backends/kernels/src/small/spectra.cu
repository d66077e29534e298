// What the eigenproblem and the SVD share. Each scales its matrix, reflects it to a real band, and
// diagonalizes that by QR sweeps. A sweep is serial, and leaves its rotations for the team to apply.

struct alignas(2 * PART_BYTES) Rotation { Part c, s; };

// The rows of the band that a sweep covers. There is none if they are equal.
struct alignas(8) Span { i32 first, last; };

// The start of shared memory. The host's `Workspace` has its size.
struct Workspace {
    // The rotations of the left and right vectors, which are one list for an eigenproblem.
    Lists<Rotation> left, right;
    Lists<Part> diagonal, off_diagonal;
    Span* spans;
    METHOD Workspace(i32 tile, i32 n, i32 sides) {
        i32 pitch = (n + 1) | 1, room = tile * pitch;
        left = {(Rotation*)shared_memory(), pitch};
        right = {left.origin + (sides - 1) * room, pitch};
        diagonal = {(Part*)(right.origin + room), pitch};
        off_diagonal = {diagonal.origin + room, pitch};
        spans = (Span*)(off_diagonal.origin + room);
    }
};

// What a matrix's serial steps remember.
struct Outcome {
    // The factor that undoes the scaling, or NaN if an element is not finite.
    Part unscale;
    i32 info;
};

INLINE u32 exponent_of(T a) {
    u32 re = top_word(real_part(a)) & EXPONENT_ALL, im = top_word(imaginary_part(a)) & EXPONENT_ALL;
    return re > im ? re : im;
}

// The rows of column j that a stack moves.
INLINE i32 first_row(const Stack& s, i32 j) { return j + s.lowest > 0 ? j + s.lowest : 0; }
INLINE i32 end_row(const Stack& s, i32 j) { return j + s.highest < (i32)s.rows ? j + s.highest + 1 : s.rows; }

// The power of two that brings the largest element near 1, or zero if one is not finite.
INLINE Part find_scale(Matrices a, i32 m, const Stack& part, Outcome& outcome) {
    u32 largest = 0;
    _Pragma("unroll 1") for (i32 j = 0; j < (i32)part.cols; j++) {
        _Pragma("unroll 4") for (i32 i = first_row(part, j); i < end_row(part, j); i++)
            if (exponent_of(a(m, i, j)) > largest) largest = exponent_of(a(m, i, j));
        if (largest < EXPONENT_ALL) continue;
        i32 i = first_row(part, j);
        while (exponent_of(a(m, i, j)) < EXPONENT_ALL) i++;
        outcome = {from_top_word(~0u), -1 - (i + j * (i32)part.rows)};
        return 0;
    }
    Part scale = normalizer(from_real(from_top_word(largest)));
    outcome = {1 / scale, 0};
    return scale;
}

// A matrix that is not finite becomes zeros, so that it does not hold up its tile.
INLINE T after_scaling(T a, Part scale) { return scale == 0 ? from_real(0) : scaled(a, scale); }

// The rotation that turns (f, g) into (length, 0). A sweep waits for each, so it has no branch.
INLINE Rotation make_rotation(Part f, Part g, Part& length) {
    constexpr Part BOOST = PART_BYTES == 4 ? 0x1p100 : 0x1p600;
    bool is_small = (absolute(f) < SMALL) & (absolute(g) < SMALL);
    Part boosted = (f == 0) & (g == 0) ? 1 : f * BOOST, x = is_small ? boosted : f, y = is_small ? g * BOOST : g;
    Part sum = fused(x, x, y * y), inverse = inverse_root(sum);
    // In single precision that is only an estimate, whose bias would add up over the sweeps.
    if (PART_BYTES == 4) inverse = fused(fused(-sum * inverse, inverse, (Part)1), inverse / 2, inverse);
    Rotation turn = {x * inverse, y * inverse};
    length = fused(turn.c, f, turn.s * g);
    return turn;
}

// c·x + s·y
INLINE T combined(Part c, T x, Part s, T y) {
#if IS_COMPLEX
    return {fused(c, x.re, s * y.re), fused(c, x.im, s * y.im)};
#else
    return fused(c, x, s * y);
#endif
}

// Applies a sweep's rotations to a row of vectors.
INLINE void rotate(Vector row, const Rotation* rotations, Span span) {
    if (span.first == span.last) return;
    T carried = row[span.first];
    assign(row, span.first, span.last, [&](i32 i) {
        Rotation turn = rotations[i];
        T left = carried, right = row[i + 1];
        carried = combined(-turn.s, left, turn.c, right);
        return combined(turn.c, left, turn.s, right);
    });
    row[span.last] = carried;
}

// The last block of the band, up to row `last`, that no negligible element of `e` splits.
INLINE Span unreduced_block(const Part* d, Part* e, i32 last, Part tolerance) {
    auto is_negligible = [&](i32 i) {
        return absolute(e[i]) <= fused(tolerance, absolute(d[i]) + absolute(d[i + 1]), SMALL);
    };
    _Pragma("unroll 1") while (last > 0 && is_negligible(last - 1)) last--;
    // A search that never stops early has no load that waits for a comparison.
    i32 first = 0;
    _Pragma("unroll 4") for (i32 i = 0; i < last - 1; i++) first = is_negligible(i) ? i + 1 : first;
    if (first > 0) e[first - 1] = 0;
    return {first, last};
}

// Runs `sweep(m, span)` until every band is diagonal, and after each `apply()` if there are vectors.
template <class Sweep, class Apply>
INLINE void diagonalize(const Team& team, const Workspace& work, i32 n, Part tolerance, bool has_vectors,
                        Outcome& outcome, Sweep sweep, Apply apply) {
    // LAPACK's limit. Two or three are usual.
    constexpr i32 SWEEPS_PER_VALUE = 30;
    Span span = {0, n - 1};
    _Pragma("unroll 1") for (i32 sweeps = 0;; sweeps++) {
        bool has_swept = false;
        if (team.leads()) {
            i32 m = threadIdx.x;
            span = unreduced_block(work.diagonal[m], work.off_diagonal[m], span.last, tolerance);
            if (span.last > 0 && sweeps == SWEEPS_PER_VALUE * n) outcome.info = span.last, span = {0, 0};
            work.spans[m] = span, has_swept = span.last > 0;
            if (has_swept) sweep(m, span);
        }
        // A CPU's compiler goes wrong if threads leave this loop at different times, even when they skip its barriers.
        if (!(has_vectors || IS_CPU ? __syncthreads_or(has_swept) : has_swept)) break;
        if (has_vectors) apply();
    }
}

// Sorts by ascending `key`, and records which value was exchanged with each.
template <class Key> INLINE void sort(Part* values, i32* partners, i32 n, Key key) {
    _Pragma("unroll 1") for (i32 j = 0; j < n; j++) {
        i32 best = j;
        Part least = key(values[j]);
        _Pragma("unroll 4") for (i32 i = j + 1; i < n; i++)
            if (key(values[i]) < least) best = i, least = key(values[i]);
        exchange(values[j], values[best]);
        partners[j] = best;
    }
}

// Repeats those exchanges in a row of vectors.
INLINE void reorder(Vector row, const i32* partners, i32 n) {
    _Pragma("unroll 1") for (i32 j = 0; j < n - 1; j++) exchange(row[j], row[partners[j]]);
}
