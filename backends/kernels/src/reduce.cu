// Reductions that the vendors lack or get wrong.
//
// Each thread folds its share into one partial result, and further launches fold those. No thread
// waits for another, and the order of the additions is fixed.

struct Partial {
    Widest value;
    i64 index;
};

struct Reduce {
    const T *x, *y;
    i64 x_inc, y_inc;
    // Null in the first launch, which reads the vectors.
    const Partial* from;
    u64 len;
    // The partial results to write, or in the last launch the result.
    void* to;
    u64 to_len;
    Double offset;
    // Each matrix of a batch has a result of its own. The rest is for matrices only.
    u64 count, rows;
    i64 col_stride, batch_stride;
    // As in map.cu.
    i32 triangle, real_diagonal;
};

#if IS_COMPLEX
INLINE Part magnitude(T x) { return (x.re < 0 ? -x.re : x.re) + (x.im < 0 ? -x.im : x.im); }
#else
INLINE Part magnitude(T x) { return x < 0 ? -x : x; }
#endif

template <class Result, class First, class Join, class Finish>
INLINE void reduce(const Reduce& a, First first, Join join, Finish finish) {
    GRID_STRIDE(task, x, a.to_len * a.count) {
        u64 k = task / a.to_len, share = task % a.to_len;
        auto term = [&](u64 i) { return a.from ? a.from[k * a.len + i] : first(i, k); };
        Partial folded = term(share);
        for (u64 i = share + a.to_len; i < a.len; i += a.to_len) folded = join(folded, term(i));
        if (a.to_len == 1) ((Result*)a.to)[k] = finish(folded);
        else ((Partial*)a.to)[task] = folded;
    }
}

// The first NaN, or else the first of the largest.
INLINE Partial prevailing(Partial p, Partial q) {
    bool p_nan = p.value != p.value, q_nan = q.value != q.value;
    bool tied = p_nan ? q_nan : p.value == q.value;
    return (tied ? p.index < q.index : p_nan || p.value > q.value) ? p : q;
}

INLINE void find(const Reduce& a, Widest sign) {
    reduce<i64>(
        a, [&](u64 i, u64) { return Partial{sign * magnitude(a.x[(i64)i * a.x_inc]), (i64)i}; },
        [](Partial p, Partial q) { return prevailing(p, q); }, [](Partial best) { return best.index; });
}

struct Findings { Double largest, place; };

KERNEL(reduce_survey, Reduce) {
    auto size = [&](u64 place, u64 k) {
        i64 i = place % a.rows, j = place / a.rows;
        if (a.triangle * (i - j) > 0) return Partial{0, (i64)place};
        T x = a.x[i * a.x_inc + j * a.col_stride + (i64)k * a.batch_stride];
        Widest re = fabs(real_part(x)), im = a.real_diagonal && i == j ? 0 : fabs(imaginary_part(x));
        // Each difference is zero, unless its number is not finite.
        return Partial{(re > im ? re : im) + (re - re) + (im - im), (i64)place};
    };
    reduce<Findings>(
        a, size, [](Partial p, Partial q) { return prevailing(p, q); },
        [](Partial best) { return Findings{best.value, (Double)best.index}; });
}

KERNEL(reduce_largest, Reduce) { find(a, 1); }
KERNEL(reduce_smallest, Reduce) { find(a, -1); }

// A sum of squares is kept in one of three ranges, as in Blue's algorithm: `index` is -1, 0 or 1,
// and the numbers were divided by 2^(STEP * index) before they were squared. The middle range reaches
// from 2^-REACH to 2^REACH.
constexpr int STEP = HAS_DOUBLE ? 600 : 87, REACH = HAS_DOUBLE ? 400 : 45;
INLINE Widest power_of_two(i64 exponent) { return bits_as<Double>((u64)(1023 + exponent) << 52); }

INLINE Partial square(T x) {
    Widest re = fabs((Widest)real_part(x)), im = fabs((Widest)imaginary_part(x));
    Widest size = re > im ? re : im;
    // The squares of single precision always fit into double.
    i64 range = PART_BYTES < sizeof(Widest) ? 0 : size > power_of_two(REACH) ? 1 : size < power_of_two(-REACH) ? -1 : 0;
    re *= power_of_two(-STEP * range), im *= power_of_two(-STEP * range);
    return {re * re + im * im, range};
}

INLINE Partial add_squares(Partial p, Partial q) {
    if (p.index < q.index) exchange(p, q);
    for (i64 range = q.index; range < p.index; range++) q.value = q.value * power_of_two(-STEP) * power_of_two(-STEP);
    return {p.value + q.value, p.index};
}

KERNEL(reduce_norm, Reduce) {
    reduce<Part>(
        a, [&](u64 i, u64) { return square(a.x[(i64)i * a.x_inc]); },
        [](Partial p, Partial q) { return add_squares(p, q); },
        [](Partial sum) { return (Part)(sqrt(sum.value) * power_of_two(STEP * sum.index)); });
}

#if defined(IS_F32) && HAS_DOUBLE
template <class Result> INLINE void wide_dot(const Reduce& a) {
    reduce<Result>(
        a, [&](u64 i, u64) { return Partial{(double)a.x[(i64)i * a.x_inc] * a.y[(i64)i * a.y_inc], 0}; },
        [](Partial p, Partial q) { return Partial{p.value + q.value, 0}; },
        [&](Partial sum) { return (Result)(sum.value + a.offset); });
}

KERNEL(reduce_dsdot, Reduce) { wide_dot<double>(a); }
KERNEL(reduce_sdsdot, Reduce) { wide_dot<float>(a); }
#endif
