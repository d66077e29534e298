// The reductions of views.

// A whole reduction of up to three terms, which are the inputs that have an origin.
template <class W, class Term, class Join> INLINE void reduce_few(const Strips& a, W identity, Term term, Join join) {
    each_strip(a.tiling, [&](const Strip& strip) {
        T xs[STRIP], ys[STRIP] = {}, ws[STRIP] = {};
        load(xs, a.x, strip);
        if (a.y.origin) load(ys, a.y, strip);
        if (a.w.origin) load(ws, a.w, strip);
        store<decltype(narrow(identity))>(a.z, strip, [&](u32 u) {
            W all = join(identity, term(xs[u]));
            if (a.y.origin) all = join(all, term(ys[u]));
            return narrow(a.w.origin ? join(all, term(ws[u])) : all);
        });
    });
}

#define REDUCE(name, ...) \
    BLOCK_KERNEL(reduce_##name, Pass) { reduce(a, [&](i64 at) { return *(const T*)(a.from + at); }, FOLLOWING(a.conj, __VA_ARGS__)); } \
    KERNEL(reduce_few_##name, Strips) { reduce_few(a, FOLLOWING(a.x.conj, __VA_ARGS__)); }

#if HAS_DOUBLE
REDUCE(sum, Sum_RULES)
REDUCE(sum_of_squares, SumOfSquares_RULES)
#endif

#if !IS_COMPLEX
REDUCE(smallest, Smallest_RULES)
REDUCE(largest, Largest_RULES)
#endif
