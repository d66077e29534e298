// The generators. Each gives the words of one group of values after another, for the groups that
// a thread meets in a loop with the grid's stride.

// The values of a group: those of four words, which one thread stores at once.
constexpr int VALUES = 16 / WORD_BYTES;

INLINE Word join(const u32* words) { return WORD_BYTES == 4 ? words[0] : Word(words[0] | (u64)words[1] << 32); }

INLINE void philox(u64 key, u64 low, u64 high, u32* x) {
    x[0] = (u32)low, x[1] = (u32)(low >> 32), x[2] = (u32)high, x[3] = (u32)(high >> 32);
#pragma unroll
    for (u32 round = 0; round < PHILOX_ROUNDS; round++) {
        u64 p = (u64)x[0] * PHILOX_MULTIPLIER_0, q = (u64)x[2] * PHILOX_MULTIPLIER_1;
        x[0] = (u32)(q >> 32) ^ x[1] ^ ((u32)key + round * PHILOX_KEY_STEP_0);
        x[1] = (u32)q;
        x[2] = (u32)(p >> 32) ^ x[3] ^ ((u32)(key >> 32) + round * PHILOX_KEY_STEP_1);
        x[3] = (u32)p;
    }
}

struct Philox {
    u64 key, low, high, word;

    METHOD void start(u64) {}

    METHOD void block(u64 blocks_on, u32* x) const {
        philox(key, low + blocks_on, high + (low + blocks_on < blocks_on), x);
    }

    METHOD void draw(u64 group, Word* inputs) {
        u32 words[4], next[4];
        block(group, words);
        if (word != 0) {
            block(group + 1, next);
#pragma unroll
            for (u32 shift = 0; shift < 3; shift++) {
                if (shift < word) words[0] = words[1], words[1] = words[2], words[2] = words[3], words[3] = next[shift];
            }
        }
#pragma unroll
        for (int v = 0; v < VALUES; v++) inputs[v] = join(words + v * (4 / VALUES));
    }
};

#ifdef MRG_JUMPS
// Those of 2⁰, 2¹, … groups.
static __device__ const u32 JUMPS[][2][3][3] = MRG_JUMPS;

struct Mrg {
    u32 values[2][3];
    // The grid has 2 to this power of threads.
    u64 stride;

    METHOD void jump(u32 power) {
#pragma unroll
        for (int side = 0; side < 2; side++) {
            const u64 modulus = side ? MRG_MODULUS_1 : MRG_MODULUS_0;
            u64 x = values[side][0], y = values[side][1], z = values[side][2];
#pragma unroll
            for (int i = 0; i < 3; i++) {
                const u32* row = JUMPS[power][side][i];
                values[side][i] = ((row[0] * x % modulus + row[1] * y) % modulus + row[2] * z) % modulus;
            }
        }
    }

    METHOD void start(u64 group) {
        for (u32 power = 0; power < stride; power++) {
            if (group >> power & 1) jump(power);
        }
    }

    METHOD u32 next_word() {
        constexpr i64 FACTORS[2][3] = MRG_FACTORS;
#pragma unroll
        for (int side = 0; side < 2; side++) {
            const u64 modulus = side ? MRG_MODULUS_1 : MRG_MODULUS_0;
            u32* v = values[side];
            u64 sum = (modulus << 21) + FACTORS[side][0] * v[0] + FACTORS[side][1] * v[1] + FACTORS[side][2] * v[2];
            v[0] = v[1], v[1] = v[2], v[2] = sum % modulus;
        }
        return values[0][2] - values[1][2] + (values[0][2] < values[1][2] ? MRG_MODULUS_0 : 0);
    }

    METHOD void draw(u64, Word* inputs) {
        constexpr u64 SHORT = (1ull << 32) - MRG_MODULUS_0;
        Mrg here = *this;
#pragma unroll
        for (int v = 0; v < VALUES; v++) {
            u64 low = here.next_word();
#if WORD_BYTES == 4
            inputs[v] = low + (IS_RAW ? 0 : low * (SHORT + 1) >> 32);
#else
            inputs[v] = low + here.next_word() * ((1ull << 32) + (IS_RAW ? 0 : SHORT));
#endif
        }
        jump(stride);
    }
};
#endif

struct Sobol {
    const u64* table;
    u64 dimensions, point, dimension;

    METHOD void start(u64) {}

    METHOD void draw(u64 group, Word* inputs) {
        u64 index = dimension + group * VALUES, n = point + index / dimensions, d = index % dimensions;
#pragma unroll
        for (int v = 0; v < VALUES; v++) {
            const u64* direction = table + d;
            u64 coordinate = direction[64 * dimensions];
            for (u64 gray = n ^ n >> 1; gray != 0; gray >>= 1, direction += dimensions) {
                if (gray & 1) coordinate ^= *direction;
            }
            inputs[v] = coordinate >> (64 - BITS);
            if (++d == dimensions) d = 0, n++;
        }
    }
};
