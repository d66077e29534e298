// Algorithms on a tile of matrices of any shape, written as a sequence of serial and parallel steps.
//
// The serial steps of all matrices run in the block's first threads, side by side, so that square
// roots and divisions are not repeated by every thread. A parallel step gives each matrix a team.

struct Teams { u32 total, tile, lanes, by_lanes; };

struct Team {
    Tile tile;
    i32 matrix, lane, lanes;
    METHOD Team(Teams teams) : tile(teams.total, teams.tile), lanes(teams.lanes) {
        matrix = quotient(threadIdx.x, teams.by_lanes), lane = threadIdx.x - matrix * lanes;
    }
    METHOD bool leads() const { return threadIdx.x < tile.count; }

    // Runs `step(m)` for each matrix, always in the same thread, and waits for all.
    template <class Step> METHOD void serial(Step step) const {
        if (leads()) step((i32)threadIdx.x);
        __syncthreads();
    }

    // Runs `step(m, index)` for each matrix and each index in first..end, and waits for all.
    template <class Step> METHOD void parallel(i32 first, i32 end, Step step) const {
        if (matrix < (i32)tile.count)
            _Pragma("unroll 1") for (i32 index = first + lane; index < end; index += lanes) step(matrix, index);
        __syncthreads();
    }
};

// A row or a column.
struct Vector {
    T* origin;
    i32 step;
    METHOD T& operator[](i32 i) const { return origin[i * step]; }
};

// The matrices of a tile.
struct Matrices {
    T* origin;
    i32 down, across, pitch;
    METHOD T& operator()(i32 m, i32 i, i32 j) const { return origin[m * pitch + i * down + j * across]; }
    METHOD Vector column(i32 m, i32 j) const { return {&(*this)(m, 0, j), down}; }
    METHOD Vector row(i32 m, i32 i) const { return {&(*this)(m, i, 0), across}; }
    METHOD Matrices from(i32 i, i32 j) const { return {&(*this)(0, i, j), down, across, pitch}; }
    METHOD Matrices transposed() const { return {origin, across, down, pitch}; }
};

// A list for each matrix of a tile.
template <class V> struct Lists {
    V* origin;
    i32 pitch;
    METHOD V* operator[](i32 m) const { return origin + m * pitch; }
    // The same memory, for a smaller type at another time.
    template <class Other> METHOD Lists<Other> as() const {
        return {(Other*)origin, pitch * (i32)(sizeof(V) / sizeof(Other))};
    }
};

// Where a stack that is stored by columns lies in shared memory.
INLINE Matrices matrices_of(const Stack& s) { return {(T*)shared_memory() + s.start, 1, s.across, s.pitch}; }
INLINE Lists<T> lists_of(const Stack& s) { return {(T*)shared_memory() + s.start, s.pitch}; }

// Sets `x[i] = value(i)` for first..end, in order. The compiler cannot tell that a store leaves the next loads
// alone, so several values are computed before any is stored.
template <class Value> INLINE void assign(Vector x, i32 first, i32 end, Value value) {
    constexpr i32 RUN = 4;
    _Pragma("unroll 1") for (; first + RUN <= end; first += RUN) {
        T values[RUN];
        UNROLL for (i32 i = 0; i < RUN; i++) values[i] = value(first + i);
        UNROLL for (i32 i = 0; i < RUN; i++) x[first + i] = values[i];
    }
    _Pragma("unroll 1") for (; first < end; first++) x[first] = value(first);
}

// Adds `conj(x[i])·y[i]` for first..end to `sum`.
INLINE T add_products(T sum, Vector x, Vector y, i32 first, i32 end) {
    _Pragma("unroll 4") for (i32 i = first; i < end; i++) sum = fused(conjugate(x[i]), y[i], sum);
    return sum;
}
