// A fill from the SOURCE and the SAMPLER that the host names. Every value is bit for bit that of
// the scalar definition in `mathmux-api`.

struct Fill {
    T* out;
    u64 len;
    union { SOURCE source; u64 source_room[4]; };
    union { SAMPLER sampler; u64 sampler_room[7]; };
};

struct alignas(VALUES * sizeof(T)) Group { T values[VALUES]; };

KERNEL(random_fill, Fill) {
    const u64 whole = (u64)a.out % sizeof(Group) == 0 ? a.len / VALUES : 0;
    SOURCE source = a.source;
    source.start((u64)blockIdx.x * blockDim.x + threadIdx.x);
    GRID_STRIDE(group, x, (a.len + VALUES - 1) / VALUES) {
        Word words[VALUES];
        source.draw(group, words);
        Group made;
#pragma unroll
        for (int v = 0; v < VALUES; v++) made.values[v] = a.sampler.sample(words[v], v);
        if (group < whole) {
            ((Group*)a.out)[group] = made;
        } else {
#pragma unroll
            for (int v = 0; v < VALUES; v++) {
                if (group * VALUES + v < a.len) a.out[group * VALUES + v] = made.values[v];
            }
        }
    }
}
