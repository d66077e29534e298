// geqrf and ungqr.

struct Reflectors {
    Stack a, tau;
    Teams teams;
};

BLOCK_KERNEL(small_geqrf, Reflectors) {
    Team team(a.teams);
    fetch<T>(a.a, team.tile);
    await_fetches();
    _Pragma("unroll 1") for (i32 k = 0; k < (i32)a.tau.rows; k++)
        reduce_column(team, matrices_of(a.a).from(k, k), a.a.rows - k, a.a.cols - k, lists_of(a.tau), k);
    write_back(a.a, team.tile);
    write_back(a.tau, team.tile);
}

BLOCK_KERNEL(small_ungqr, Reflectors) {
    Team team(a.teams);
    fetch<T>(a.a, team.tile);
    fetch<T>(a.tau, team.tile);
    await_fetches();
    multiply_reflectors(team, matrices_of(a.a), a.a.rows, a.a.cols, lists_of(a.tau), a.tau.rows);
    write_back(a.a, team.tile);
}

// For matrices that shared memory cannot hold. A block works on one, where it lies, and `lanes`
// neighbouring threads share a column.
struct InPlace {
    T *origin, *tau;
    i64 ld, stride, tau_stride;
    i32 rows, cols, lanes;
};

// Gives each thread the sum over those that share its column. The whole block calls it.
INLINE T sum_of_lanes(T part, i32 lanes) {
    T *parts = (T*)shared_memory(), sum = from_real(0);
    __syncthreads();
    parts[threadIdx.x] = part;
    __syncthreads();
    parts += threadIdx.x / lanes * lanes;
    _Pragma("unroll 4") for (i32 i = 0; i < lanes; i++) sum = sum + parts[i];
    return sum;
}

BLOCK_KERNEL(small_geqrf_in_place, InPlace) {
    i32 lanes = a.lanes, lane = threadIdx.x % lanes, group = threadIdx.x / lanes, groups = blockDim.x / lanes;
    T *matrix = a.origin + blockIdx.x * a.stride, *tau = a.tau + blockIdx.x * a.tau_stride;
    _Pragma("unroll 1") for (i32 k = 0; k < a.rows && k < a.cols; k++) {
        // A thread has `length` elements of a column, below row k.
        i32 length = (a.rows - k - 2 - lane + lanes) / lanes;
        T* column = matrix + k * a.ld + k;
        Vector v = {column + 1 + lane, lanes};
        __syncthreads();

        // Every group finds the same reflector, from a column that is scaled for its squares to be safe.
        T head = column[0];
        Part size = 0, tail = 0;
        _Pragma("unroll 4") for (i32 i = 0; i < length; i++) size += magnitude(v[i]);
        size = real_part(sum_of_lanes(from_real(size), lanes));
        if (size == 0 && imaginary_part(head) == 0) {
            if (threadIdx.x == 0) tau[k] = from_real(0);
            continue;
        }
        Part scale = normalizer(from_real(size + magnitude(head)));
        _Pragma("unroll 4") for (i32 i = 0; i < length; i++) tail = add_square(tail, scaled(v[i], scale));
        Reflector found(scaled(head, scale), real_part(sum_of_lanes(from_real(tail), lanes)));
        _Pragma("unroll 1") for (i32 i = group; i < length; i += groups) v[i] = scaled(v[i], scale) * found.inverse;
        if (threadIdx.x == 0) column[0] = from_real(-found.norm / scale), tau[k] = found.tau;
        __syncthreads();

        _Pragma("unroll 1") for (i32 first = 1; first < a.cols - k; first += groups) {
            bool has_column = first + group < a.cols - k;
            T *top = column + (has_column ? first + group : 0) * a.ld, part = from_real(0);
            Vector x = {top + 1 + lane, lanes};
            if (has_column) part = add_products(lane == 0 ? *top : part, v, x, 0, length);
            T factor = negated(conjugate(found.tau) * sum_of_lanes(part, lanes));
            if (!has_column) continue;
            if (lane == 0) *top = *top + factor;
            assign(x, 0, length, [&](i32 i) { return fused(factor, v[i], x[i]); });
        }
    }
}
