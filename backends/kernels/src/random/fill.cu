// A fill from the SOURCE and the SAMPLER that the host names. Every value is bit for bit that of
// the scalar definition in `mathmux-streams`.

struct Fill {
    T* out;
    u64 len;
    union { SOURCE source; u64 source_room[14]; };
    union { SAMPLER sampler; u64 sampler_room[8]; };
};

struct alignas(VALUES * sizeof(T)) Group { T values[VALUES]; };

KERNEL(random_fill, Fill) {
    const u64 whole = (u64)a.out % sizeof(Group) == 0 ? a.len / VALUES : 0, stride = (u64)gridDim.x * blockDim.x;
    SOURCE source = a.source;
    source.start((u64)blockIdx.x * blockDim.x + threadIdx.x);
    GRID_STRIDE(first, x, (a.len + VALUES - 1) / VALUES) {
        Word words[AT_ONCE];
        T values[AT_ONCE];
        source.draw(first, stride, words);
        sample_all(a.sampler, words, values);
        if (first + (GROUPS - 1) * stride < whole) {
#pragma unroll
            for (int g = 0; g < GROUPS; g++) {
                Group made;
#pragma unroll
                for (int v = 0; v < VALUES; v++) made.values[v] = values[g * VALUES + v];
                ((Group*)a.out)[first + g * stride] = made;
            }
        } else {
#pragma unroll
            for (int v = 0; v < AT_ONCE; v++) {
                u64 index = (first + v / VALUES * stride) * VALUES + v % VALUES;
                if (index < a.len) a.out[index] = values[v];
            }
        }
        first += (GROUPS - 1) * stride;
    }
}

#if defined(IS_U64) && defined(SAMPLES_Binomial)
struct Multinomial {
    const double* chances;
    u64* words;
    u64 trials, outcomes, draws;
};

KERNEL(multinomial, Multinomial) {
    GRID_STRIDE(draw, x, a.draws) {
        u64 left = a.trials, *words = a.words + draw * a.outcomes;
        for (u64 n = 0; n < a.outcomes; n++) left -= words[n] = Binomial::of(left, a.chances[n]).sample(words[n]);
    }
}
#endif
