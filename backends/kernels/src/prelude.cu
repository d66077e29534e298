// What every kernel shares. No header is included, and nothing assumes a warp's width.
// The host defines PART, PART_BYTES, IS_COMPLEX and IS_SCALAR for the element type, one of
// IS_F32, IS_I8 and so on, and HAS_DOUBLE for the device.

typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
struct f16 { u16 bits; };
struct bf16 { u16 bits; };

#define METHOD __device__ __attribute__((always_inline)) inline
#define INLINE static METHOD

// A launcher says so if its device is a CPU, whose compiler turns a block's threads into loops.
#ifndef IS_CPU
#define IS_CPU 0
#endif

// A kernel takes one struct, which the host lays out the same way.
#ifndef KERNEL
#define KERNEL(name, Arguments) extern "C" __global__ void __launch_bounds__(256) name(Arguments a)
// One whose threads work together, through barriers and shared memory.
#define BLOCK_KERNEL KERNEL
struct alignas(16) SharedWord { u64 halves[2]; };
extern __shared__ SharedWord shared_words[];
INLINE void* shared_memory() { return shared_words; }
#endif

// Runs `index` over 0..count, shared among all threads along one axis of the grid.
#define GRID_STRIDE(index, axis, count) \
    for (u64 index = (u64)blockIdx.axis * blockDim.axis + threadIdx.axis; index < (count); \
         index += (u64)gridDim.axis * blockDim.axis)

typedef PART Part;

// The widest type to compute in, and a double in memory. They differ in without_double.cu.
#if HAS_DOUBLE
typedef double Widest, Double;
#endif

#if IS_COMPLEX
struct alignas(2 * PART_BYTES) T { Part re, im; };
INLINE T operator+(T a, T b) { return {a.re + b.re, a.im + b.im}; }
INLINE T operator*(T a, T b) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
INLINE T conjugate(T a) { return {a.re, -a.im}; }
INLINE T real_only(T a) { return {a.re, 0}; }
INLINE Part real_part(T a) { return a.re; }
INLINE Part imaginary_part(T a) { return a.im; }
INLINE T scaled(T a, Part factor) { return {a.re * factor, a.im * factor}; }
INLINE bool is_zero(T a) { return a.re == 0 && a.im == 0; }
INLINE bool is_one(T a) { return a.re == 1 && a.im == 0; }
#else
typedef Part T;
INLINE T conjugate(T a) { return a; }
#if IS_SCALAR
INLINE T real_only(T a) { return a; }
INLINE Part real_part(T a) { return a; }
INLINE Part imaginary_part(T) { return 0; }
INLINE T scaled(T a, Part factor) { return a * factor; }
INLINE bool is_zero(T a) { return a == 0; }
INLINE bool is_one(T a) { return a == 1; }
#endif
#endif

template <class V> INLINE void exchange(V& a, V& b) {
    V first = a;
    a = b, b = first;
}

template <class To, class From> INLINE To bits_as(From from) {
    union { From from; To to; } both = {from};
    return both.to;
}
