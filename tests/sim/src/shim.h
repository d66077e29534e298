// Lets the host's compiler build a kernel as a function that runs its threads one by one.

extern "C" float fmaf(float, float, float), sqrtf(float), fabsf(float);
extern "C" double fma(double, double, double), sqrt(double), fabs(double);

static unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }

struct Index { unsigned x, y, z; };
static Index threadIdx, blockIdx, blockDim, gridDim;

#define __device__
#define __constant__ static
#define EACH(index, limit) \
    for (index.z = 0; index.z < limit.z; index.z++) \
        for (index.y = 0; index.y < limit.y; index.y++) \
            for (index.x = 0; index.x < limit.x; index.x++)

// Called with no arguments, it only gives their size.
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
