// One pass of a reduction, in double precision and in a fixed order.
//
// Each target element is the work of `lanes` neighbouring threads. Shares and lanes take turns along
// the line, so that all threads sweep through memory together.

// Strides count bytes, and `shape` is the target's.
struct Pass {
    const char* from;
    char* to;
    i64 from_strides[3], to_strides[3], step;
    u64 shape[3], len, shares;
    u32 axis, lanes, log2_lanes, is_first, is_last, conj;
};

#if IS_COMPLEX
struct alignas(16) Wide { double re, im; };
INLINE Wide operator+(Wide a, Wide b) { return {a.re + b.re, a.im + b.im}; }
INLINE Wide widen(T x) { return {x.re, x.im}; }
INLINE T narrow(Wide x) { return {(Part)x.re, (Part)x.im}; }
INLINE double square(Wide x) { return x.re * x.re + x.im * x.im; }
#else
typedef double Wide;
INLINE Wide widen(T x) { return x; }
INLINE double square(Wide x) { return x * x; }
#endif
INLINE Part narrow(Widest x) { return (Part)x; }

// `fetch` gives the term at an offset in bytes.
template <class E, class W, class Fetch, class Take>
INLINE W take_all(Fetch fetch, i64 next, u32 count, i64 pace, W partial, Take take) {
    // So many are loaded before any is used.
    constexpr u32 AHEAD = sizeof(E) > 8 ? 4 : 8;
    auto take_some = [&](u32 some) {
        E terms[AHEAD];
#pragma unroll
        for (u32 u = 0; u < AHEAD; u++, next += pace) terms[u] = u < some ? fetch(next) : E{};
#pragma unroll
        for (u32 u = 0; u < AHEAD; u++)
            if (u < some) partial = take(partial, terms[u]);
    };
#pragma unroll 1
    for (; count >= AHEAD; count -= AHEAD) take_some(AHEAD);
    if (count > 0) take_some(count);
    return partial;
}

template <class Fetch, class W, class Term, class Join>
INLINE void reduce(const Pass& a, Fetch fetch, W identity, Term term, Join join) {
    const u32 lane = threadIdx.x & (a.lanes - 1), width = THREADS >> a.log2_lanes;
    const u64 tasks = a.shape[0] * a.shape[1] * a.shape[2], span = a.shares * a.lanes;
    W* shared = (W*)shared_memory() + threadIdx.x;
    for (u64 first = (u64)blockIdx.x * width; first < tasks; first += (u64)gridDim.x * width) {
        u64 task = first + (threadIdx.x >> a.log2_lanes), i = task, j = 0, k = 0;
        if (a.shape[0] == 1) j = task, i = 0;
        else if (tasks > a.shape[0]) j = task / a.shape[0], i -= j * a.shape[0];
        if (a.shape[2] > 1) k = j / a.shape[1], j -= k * a.shape[1];
        u64 start = (a.axis == 0 ? i : a.axis == 1 ? j : a.axis == 2 ? k : 0) * a.lanes + lane;
        W partial = identity;
        if (task < tasks && start < a.len) {
            i64 next = lane * a.step + (i64)i * a.from_strides[0] + (i64)j * a.from_strides[1] + (i64)k * a.from_strides[2];
            u32 count = 1 + (a.shares == 1 ? (a.len - start - 1) >> a.log2_lanes : (a.len - start - 1) / span);
            partial = a.is_first ? take_all<T>(fetch, next, count, span * a.step, partial, [&](W sofar, T x) { return join(sofar, term(x)); })
                                 : take_all<W>([&](i64 at) { return *(const W*)(a.from + at); }, next, count, span * a.step, partial, join);
        }
        if (a.lanes > 1) {
            *shared = partial;
            __syncthreads();
            if (lane == 0)
                for (u32 other = 1; other < a.lanes; other++) partial = join(partial, shared[other]);
            __syncthreads();
        }
        if (task >= tasks || lane > 0) continue;
        char* target = a.to + (i64)i * a.to_strides[0] + (i64)j * a.to_strides[1] + (i64)k * a.to_strides[2];
        if (a.is_last) *(decltype(narrow(partial))*)target = narrow(partial);
        else *(W*)target = partial;
    }
}

// Each has the type of its partial results, their start, a term as an expression of `x`, and a join of `p` and `q`.
// The last two round nothing, so their partial results stay in `T`.
#define Sum_RULES Wide, Wide{}, widen(x), p + q
#define SumOfSquares_RULES double, 0.0, square(widen(x)), p + q
#define Smallest_RULES T, INFINITE, x, p < q || p != p ? p : q
#define Largest_RULES T, -INFINITE, x, p > q || p != p ? p : q
#define INFINITE (T)bits_as<Double>(0x7ffull << 52)

// The last three arguments of `reduce`, from such rules.
#define FOLLOWING(conj, ...) FOLLOWING_EACH(conj, __VA_ARGS__)
#define FOLLOWING_EACH(conj, W, identity, term, join) \
    identity, [&](T given) -> W { T x = conj ? conjugate(given) : given; return term; }, [](W p, W q) { return join; }
