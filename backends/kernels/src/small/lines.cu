// Square matrices of order N in registers. LANES threads share a matrix, and each keeps ROWS of its
// rows. Shared memory has LINES for a matrix.

struct alignas(16) Line { T at[LINE_LENGTH]; };

INLINE void sync_lanes() {
    if (LANES > 1) __syncthreads();
}

// What each thread knows of its place.
struct Lane {
    u32 matrix = threadIdx.x / LANES, index = threadIdx.x % LANES;
    Line* lines = (Line*)shared_memory() + matrix * LINES;
    METHOD u32 row(u32 r) const { return index + r * LANES; }
    METHOD bool has(u32 r) const { return (r + 1) * LANES <= N || row(r) < N; }
};
