// Lets the host's compiler build a kernel as a function that runs its threads one by one.

// The checked `longjmp` refuses to go to another stack.
#undef _FORTIFY_SOURCE
#include <setjmp.h>
#include <ucontext.h>

#define LIBM(F, f) \
    extern "C" F fma##f(F, F, F), atan2##f(F, F), copysign##f(F, F), sqrt##f(F), fabs##f(F), rint##f(F), \
        fmod##f(F, F), hypot##f(F, F), pow##f(F, F), floor##f(F), ceil##f(F), trunc##f(F), cbrt##f(F), \
        exp##f(F), expm1##f(F), log##f(F), log1p##f(F), log2##f(F), log10##f(F), erf##f(F), erfc##f(F), lgamma##f(F), \
        sin##f(F), cos##f(F), tan##f(F), asin##f(F), acos##f(F), atan##f(F), \
        sinh##f(F), cosh##f(F), tanh##f(F), asinh##f(F), acosh##f(F), atanh##f(F);
LIBM(float, f)
LIBM(double, )

static float rsqrtf(float x) { return 1 / sqrtf(x); }
static double rsqrt(double x) { return 1 / sqrt(x); }
static unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
static void atomicMax(unsigned long long* target, unsigned long long value) { *target = value > *target ? value : *target; }

struct Index { unsigned x, y, z; };
static Index threadIdx, blockIdx, blockDim, gridDim;

#define __device__
#define __constant__ static
#define EACH(index, limit) \
    for (index.z = 0; index.z < limit.z; index.z++) \
        for (index.y = 0; index.y < limit.y; index.y++) \
            for (index.x = 0; index.x < limit.x; index.x++)

// Called with no arguments, it only gives their size, which another thread may ask while it runs.
#define KERNEL(name, Arguments) \
    static void name##_thread(const Arguments& a); \
    extern "C" unsigned long name(const Arguments* arguments, const Index* shape) { \
        if (arguments) { \
            gridDim = shape[0], blockDim = shape[1]; \
            EACH(blockIdx, gridDim) EACH(threadIdx, blockDim) name##_thread(*arguments); \
        } \
        return sizeof(Arguments); \
    } \
    static void name##_thread(const Arguments& a)

// Threads that work together are coroutines. They take turns up to each barrier, forwards and
// backwards by turns, so that a missing one shows. Shared memory starts as NaN.
namespace block {
static jmp_buf scheduler, threads[256];
static unsigned started;
alignas(16) static char stacks[256][1 << 16], shared[49 << 10];
static bool is_done[256], votes, result;
static void (*body)();

// Unlike `swapcontext`, this makes no system call, which would take most of a kernel's time.
static void take_turns(jmp_buf from, jmp_buf to) {
    if (!_setjmp(from)) _longjmp(to, 1);
}

static void yield() { take_turns(threads[threadIdx.x], scheduler); }

static void thread() {
    for (;;) yield(), body(), is_done[threadIdx.x] = true;
}

// Runs a new thread up to its first `yield`. It then serves every launch of this module.
static void start(unsigned t) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {stacks[t], 0, sizeof stacks[t]};
    makecontext(&context, thread, 0);
    threadIdx.x = t;
    if (!_setjmp(scheduler)) setcontext(&context);
}

static void run(unsigned shared_bytes) {
    while (started < blockDim.x) start(started++);
    EACH(blockIdx, gridDim) {
        __builtin_memset(shared, -1, shared_bytes + 1024);
        __builtin_memset(is_done, 0, sizeof is_done);
        for (bool is_backwards = blockIdx.x % 2; !is_done[0]; is_backwards ^= true) {
            for (unsigned t = 0; t < blockDim.x; t++) {
                threadIdx.x = is_backwards ? blockDim.x - 1 - t : t;
                take_turns(scheduler, threads[threadIdx.x]);
            }
            result = votes, votes = false;
            // All threads meet at every barrier.
            for (unsigned t = 0; t < blockDim.x; t++)
                if (is_done[t] != is_done[0]) __builtin_trap();
        }
        for (unsigned at = shared_bytes; at < shared_bytes + 1024; at++)
            if (shared[at] != (char)-1) __builtin_trap();
    }
}
}

static void* shared_memory() { return block::shared; }
static int __syncthreads_or(int vote) {
    block::votes |= vote;
    block::yield();
    return block::result;
}
static void __syncthreads() { __syncthreads_or(0); }

#define BLOCK_KERNEL(name, Arguments) \
    static void name##_thread(const Arguments& a); \
    extern "C" unsigned long name(const Arguments* arguments, const Index* shape) { \
        static const Arguments* current; \
        if (arguments) { \
            current = arguments, gridDim = shape[0], blockDim = shape[1]; \
            block::body = [] { name##_thread(*current); }; \
            block::run(shape[2].x); \
        } \
        return sizeof(Arguments); \
    } \
    static void name##_thread(const Arguments& a)
