// The generators. Each gives the inputs of GROUPS groups of values, the grid's stride apart, and
// is next asked for the groups that follow those.

// The values of a group: those of four words, which one thread stores at once.
constexpr int VALUES = 16 / WORD_BYTES, AT_ONCE = GROUPS * VALUES;

INLINE Word join(const u32* words) { return WORD_BYTES == 4 ? words[0] : Word(words[0] | (u64)words[1] << 32); }

template <class Keys> INLINE void philox(Keys key, u64 low, u64 high, u32* x) {
    x[0] = (u32)low, x[1] = (u32)(low >> 32), x[2] = (u32)high, x[3] = (u32)(high >> 32);
#pragma unroll
    for (u32 round = 0; round < PHILOX_ROUNDS; round++) {
        // As a 64-bit product, each would cost an addition more.
        u32 p = x[0], q = x[2];
        x[0] = __umulhi(q, PHILOX_MULTIPLIER_1) ^ x[1] ^ key(round, 0);
        x[1] = q * PHILOX_MULTIPLIER_1;
        x[2] = __umulhi(p, PHILOX_MULTIPLIER_0) ^ x[3] ^ key(round, 1);
        x[3] = p * PHILOX_MULTIPLIER_0;
    }
}

struct Philox {
    u64 low, high, word;
    // Whether the fill starts with a block, and counts in the lowest word of the counter alone.
    u64 is_plain;
    u32 keys[PHILOX_ROUNDS][2];

    METHOD void start(u64) {}

    METHOD void block(u64 low, u64 high, u32* x) const {
        philox([&](u32 round, int half) { return keys[round][half]; }, low, high, x);
    }

    METHOD void draw(u64 group, u64 stride, Word* inputs) {
#pragma unroll
        for (int g = 0; g < GROUPS && is_plain; g++) {
            u32 w[4];
            block(low >> 32 << 32 | (u32)(low + group + g * stride), high, w);
#pragma unroll
            for (int v = 0; v < VALUES; v++) inputs[g * VALUES + v] = join(w + v * (4 / VALUES));
        }
#pragma unroll
        for (int g = 0; g < GROUPS && !is_plain; g++) {
            u32 w[4], next[4];
            u64 counter = low + group + g * stride;
            block(counter, high + (counter < low), w);
            if (word != 0) block(counter + 1, high + (counter + 1 < low), next);
#pragma unroll
            for (u32 shift = 0; shift < 3; shift++) {
                if (shift < word) w[0] = w[1], w[1] = w[2], w[2] = w[3], w[3] = next[shift];
            }
#pragma unroll
            for (int v = 0; v < VALUES; v++) inputs[g * VALUES + v] = join(w + v * (4 / VALUES));
        }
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

    METHOD void draw(u64, u64, Word* inputs) {
        constexpr u64 SHORT = (1ull << 32) - MRG_MODULUS_0;
        Mrg here;
#pragma unroll
        for (int v = 0; v < AT_ONCE; v++) {
            if (v % VALUES == 0) here = *this, jump(stride);
            u64 low = here.next_word();
#if WORD_BYTES == 4
            inputs[v] = low + (IS_RAW ? 0 : low * (SHORT + 1) >> 32);
#else
            inputs[v] = low + here.next_word() * ((1ull << 32) + (IS_RAW ? 0 : SHORT));
#endif
        }
    }
};
#endif

struct Sobol {
    const u64* table;
    u64 dimensions, point, dimension;

    METHOD void start(u64) {}

    METHOD void draw(u64 group, u64 stride, Word* inputs) {
        u64 n = 0, d = 0;
#pragma unroll
        for (int v = 0; v < AT_ONCE; v++) {
            u64 index = dimension + (group + v / VALUES * stride) * VALUES;
            if (v % VALUES == 0) n = point + index / dimensions, d = index % dimensions;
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
