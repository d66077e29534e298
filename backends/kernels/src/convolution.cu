// Overlap-save convolution in one kernel: a block of the signal goes through its transform, the product with the
// filter's spectrum and the inverse without leaving the chip.
//
// A team of LEN / 16 threads has a block, and thread `t` holds its elements `t + k·TEAM` in registers. The transform is
// Stockham's: one pass of a radix up to 16, and then passes of radix 16, with an exchange before each.

constexpr u32 LEN = 1u << LOG2_LEN, TEAM = LEN / 16, TEAMS = 256 / TEAM;
constexpr u32 FIRST_RADIX = LOG2_LEN % 4 == 0 ? 16 : 1u << LOG2_LEN % 4;

#define UNROLLED(i, count) _Pragma("unroll") for (u32 i = 0; i < (count); i++)

struct alignas(2 * PART_BYTES) Pair { Part re, im; };

#if PART_BYTES == 4
INLINE Part fused(Part a, Part b, Part c) { return fmaf(a, b, c); }
#else
INLINE Part fused(Part a, Part b, Part c) { return fma(a, b, c); }
#endif

INLINE Pair times(Pair a, Pair b) { return {fused(a.re, b.re, -(a.im * b.im)), fused(a.re, b.im, a.im * b.re)}; }

// `z·exp(−2πi·k/16)`, for a constant `k` below 8.
INLINE Pair turned(Pair z, u32 k) {
    constexpr Part COS = Part(0.92387953251128675613), SIN = Part(0.38268343236508977173), HALF_ROOT = Part(0.70710678118654752440);
    if (k >= 4) z = {z.im, -z.re};
    if (k % 4 == 0) return z;
    if (k % 4 == 2) return {(z.re + z.im) * HALF_ROOT, (z.im - z.re) * HALF_ROOT};
    return times(z, k % 4 == 1 ? Pair{COS, -SIN} : Pair{SIN, -COS});
}

// One radix-2 pass of the transforms below, after passes that have made transforms of length DONE.
template <u32 RADIX, u32 DONE> INLINE void halve(Pair (&v)[16]) {
    constexpr u32 STEP = 16 / RADIX;
    Pair next[16];
    UNROLLED(j, RADIX / 2) UNROLLED(b, STEP) {
        const Pair x = v[b + j * STEP], y = turned(v[b + j * STEP + 8], j % DONE * (8 / DONE));
        const u32 to = b + (2 * j - j % DONE) * STEP;
        next[to] = {x.re + y.re, x.im + y.im};
        next[to + DONE * STEP] = {x.re - y.re, x.im - y.im};
    }
    UNROLLED(k, 16) v[k] = next[k];
}

// The 16 / RADIX transforms that take turns in `v`.
template <u32 RADIX> INLINE void transform_registers(Pair (&v)[16]) {
    halve<RADIX, 1>(v);
    if (RADIX >= 4) halve<RADIX, RADIX >= 4 ? 2 : 1>(v);
    if (RADIX >= 8) halve<RADIX, RADIX >= 8 ? 4 : 1>(v);
    if (RADIX >= 16) halve<RADIX, RADIX >= 16 ? 8 : 1>(v);
}

// Gaps put the slots that neighbouring threads write into different banks.
INLINE u32 spaced(u32 slot) { return slot + slot / 16; }

// Moves each `v[k]` to the slot `to(k)` of the team's block, and takes the thread's own elements back. A slot has
// 8 bytes, so doubles go one part at a time.
template <class Slot> INLINE void redistribute(Pair (&v)[16], Slot to) {
    const u32 base = threadIdx.x / TEAM * LEN, own = base + threadIdx.x % TEAM;
#if PART_BYTES == 4
    Pair* slots = (Pair*)shared_memory();
#define ROUND(field)
#else
    Part* slots = (Part*)shared_memory();
#define ROUND(field) .field
#endif
#define EXCHANGE(field) \
    __syncthreads(); \
    UNROLLED(k, 16) slots[spaced(base + to(k))] = v[k] ROUND(field); \
    __syncthreads(); \
    UNROLLED(k, 16) v[k] ROUND(field) = slots[spaced(own + k * TEAM)];
    EXCHANGE(re)
#if PART_BYTES == 8
    EXCHANGE(im)
#endif
}

// Multiplies `v[k]` by root `k·step`. Products of four roots from the table are quicker than fifteen loads.
INLINE void twiddle(Pair (&v)[16], const Pair* roots, u32 step) {
    const Pair one = roots[step], two = roots[2 * step], four = roots[4 * step], eight = roots[8 * step];
    const Pair low[3] = {one, two, times(one, two)}, high[3] = {four, eight, times(four, eight)};
    UNROLLED(k, 3) {
        v[k + 1] = times(v[k + 1], low[k]);
        v[4 * k + 4] = times(v[4 * k + 4], high[k]);
        UNROLLED(j, 3) v[4 * k + j + 5] = times(v[4 * k + j + 5], times(high[k], low[j]));
    }
}

// A pass of radix 16, after passes that have made transforms of length DONE.
template <u32 DONE> INLINE void pass(Pair (&v)[16], const Pair* roots) {
    twiddle(v, roots, threadIdx.x % DONE * (TEAM / DONE));
    transform_registers<16>(v);
}

// The forward transform of the team's block.
INLINE void transform(Pair (&v)[16], const Pair* roots) {
    constexpr u32 STEP = 16 / FIRST_RADIX;
    const u32 t = threadIdx.x % TEAM;
    transform_registers<FIRST_RADIX>(v);
#if LOG2_LEN > 4
    redistribute(v, [&](u32 k) { return (t + k % STEP * TEAM) * FIRST_RADIX + k / STEP; });
    pass<FIRST_RADIX>(v, roots);
#endif
#if LOG2_LEN > 8
    redistribute(v, [&](u32 k) { return (t - t % FIRST_RADIX) * 16 + t % FIRST_RADIX + k * FIRST_RADIX; });
    pass<16 * FIRST_RADIX>(v, roots);
#endif
}

// A job is one block of a complex column, or two of a real one, which go as the real and the imaginary part. Two
// columns never share a job, so that neither's NaN or rounding errors reach the other.
struct Convolution {
    Columns x, spectra, y;
    const Pair* roots;
    u64 x_rows, y_rows, cols, jobs_per_column, jobs, step, lead, is_conjugated;
    i64 first;
};

struct Job {
    u64 j, k, done;
    bool exists;
};

INLINE Job job_of(const Convolution& a, u64 group) {
    const u64 job = group * TEAMS + threadIdx.x / TEAM, column = job / a.jobs_per_column;
    return {column % a.cols, column / a.cols, job % a.jobs_per_column * a.step * (IS_COMPLEX ? 1 : 2), job < a.jobs};
}

// The thread's elements of the block that starts at this row, with zeros outside the column.
template <class Visit> INLINE void read_block(const Convolution& a, Job job, i64 first, Visit visit) {
    const u64 row = first + threadIdx.x % TEAM, rows = job.exists ? a.x_rows : 0;
    const char* start = (const char*)&a.x.at<T>(row, job.j, job.k);
    UNROLLED(k, 16) visit(k, row + k * TEAM < rows ? *(const T*)(start + (i64)(k * TEAM) * a.x.strides[0]) : T{});
}

// Writes the share of the result that starts at this row.
template <class Value> INLINE void write_block(const Convolution& a, Job job, u64 done, Value value) {
    const u32 count = job.exists && done < a.y_rows ? lesser(a.step, a.y_rows - done) : 0;
    const i32 place = (i32)(threadIdx.x % TEAM) - (i32)a.lead;
    char* start = (char*)&a.y.at<T>(done + place, job.j, job.k);
    UNROLLED(k, 16) if ((u32)place + k * TEAM < count) *(T*)(start + (i64)(k * TEAM) * a.y.strides[0]) = value(k);
}

INLINE void read_first_block(const Convolution& a, Job job, Pair (&v)[16]) {
    read_block(a, job, a.first + job.done, [&](u32 k, T x) {
        v[k] = {real_part(x), a.is_conjugated ? -imaginary_part(x) : imaginary_part(x)};
    });
}

INLINE Pair* spectrum_of(const Convolution& a, Job job) { return &a.spectra.at<Pair>(threadIdx.x % TEAM, job.j, job.k); }

// The spectra of the filters, which are `x` here, divided by the length.
BLOCK_KERNEL(filter_spectra, Convolution) {
    EACH_BLOCK(group, x, (a.jobs + TEAMS - 1) / TEAMS) {
        const Job job = job_of(a, group);
        Pair v[16];
        read_first_block(a, job, v);
        transform(v, a.roots);
        if (job.exists) UNROLLED(k, 16) spectrum_of(a, job)[k * TEAM] = {v[k].re / LEN, v[k].im / LEN};
    }
}

BLOCK_KERNEL(convolve, Convolution) {
    EACH_BLOCK(group, x, (a.jobs + TEAMS - 1) / TEAMS) {
        const Job job = job_of(a, group);
        Pair v[16];
        read_first_block(a, job, v);
#if !IS_COMPLEX
        const Job second = {job.j, job.k, job.done + a.step, job.exists && job.done + a.step < a.y_rows};
        read_block(a, second, a.first + second.done, [&](u32 k, T x) { v[k].im = x; });
#endif
        transform(v, a.roots);
        // The inverse is the forward transform with the real and imaginary parts exchanged before and after.
        const Pair* gains = spectrum_of(a, job.exists ? job : Job{});
        UNROLLED(k, 16) {
            const Pair product = times(v[k], gains[k * TEAM]);
            v[k] = {product.im, product.re};
        }
        transform(v, a.roots);
#if IS_COMPLEX
        write_block(a, job, job.done, [&](u32 k) { return T{v[k].im, v[k].re}; });
#else
        write_block(a, job, job.done, [&](u32 k) { return v[k].im; });
        write_block(a, second, second.done, [&](u32 k) { return v[k].re; });
#endif
    }
}
