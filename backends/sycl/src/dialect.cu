// CUDA's built-ins for SYCL's run-time compiler, by the names that SYCL's own headers use.
// Including those headers would add seconds to each module.

#define __device__
#define __constant__ static constexpr

#define AXES(builtin) \
    __attribute__((sycl_device, const)) unsigned long __spirv_BuiltIn##builtin(int); \
    static Index builtin() { \
        return {(unsigned)__spirv_BuiltIn##builtin(0), (unsigned)__spirv_BuiltIn##builtin(1), (unsigned)__spirv_BuiltIn##builtin(2)}; \
    }
struct Index { unsigned x, y, z; };
AXES(LocalInvocationId) AXES(WorkgroupId) AXES(WorkgroupSize) AXES(NumWorkgroups)
#define threadIdx LocalInvocationId()
#define blockIdx WorkgroupId()
#define blockDim WorkgroupSize()
#define gridDim NumWorkgroups()

#define FUNCTIONS(F, f) \
    UNARY(F, f, sqrt) UNARY(F, f, rsqrt) UNARY(F, f, fabs) UNARY(F, f, rint) UNARY(F, f, exp) UNARY(F, f, log) \
    UNARY(F, f, floor) UNARY(F, f, ceil) UNARY(F, f, trunc) UNARY(F, f, cbrt) UNARY(F, f, expm1) UNARY(F, f, log1p) \
    UNARY(F, f, log2) UNARY(F, f, log10) UNARY(F, f, erf) UNARY(F, f, erfc) UNARY(F, f, lgamma) \
    UNARY(F, f, sin) UNARY(F, f, cos) UNARY(F, f, tan) UNARY(F, f, asin) UNARY(F, f, acos) UNARY(F, f, atan) \
    UNARY(F, f, sinh) UNARY(F, f, cosh) UNARY(F, f, tanh) UNARY(F, f, asinh) UNARY(F, f, acosh) UNARY(F, f, atanh) \
    BINARY(F, f, atan2) BINARY(F, f, copysign) BINARY(F, f, fmod) BINARY(F, f, hypot) BINARY(F, f, pow) \
    static F fma##f(F x, F y, F z) { return __spirv_ocl_fma(x, y, z); }
#define UNARY(F, f, name) static F name##f(F x) { return __spirv_ocl_##name(x); }
#define BINARY(F, f, name) static F name##f(F x, F y) { return __spirv_ocl_##name(x, y); }
FUNCTIONS(float, f) FUNCTIONS(float, ) FUNCTIONS(double, )
#undef FUNCTIONS
#undef UNARY
#undef BINARY

static unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }

// SPIR-V's codes for a work-group, and for a sequentially consistent order of its local and global memory.
constexpr int WORK_GROUP = 2, ORDERS_ALL = 0x10 | 0x100 | 0x200;
static void __syncthreads() { __spirv_ControlBarrier(WORK_GROUP, WORK_GROUP, ORDERS_ALL); }
static int __syncthreads_or(int vote) { return __syncthreads(), __spirv_GroupAny(WORK_GROUP, vote != 0); }

// SPIR-V's codes for the whole device, and for no order with other accesses.
constexpr int DEVICE = 1, RELAXED = 0;
static void atomicMax(unsigned long long* target, unsigned long long value) {
    __spirv_AtomicUMax((__attribute__((opencl_global)) unsigned long*)target, DEVICE, RELAXED, (unsigned long)value);
}

// The compiler makes a parameter of this class a pointer to local memory, whose size the launch gives.
typedef __attribute__((opencl_local)) char* LocalPointer;
namespace sycl { inline namespace _V1 { namespace ext::oneapi::experimental {
template <class> struct __attribute__((sycl_special_class)) [[__sycl_detail__::sycl_type(work_group_memory)]] work_group_memory {
    work_group_memory() = default;
    void __init(LocalPointer given) { start = given; }
    LocalPointer start;
};
}}}
typedef sycl::ext::oneapi::experimental::work_group_memory<char[]> LocalMemory;

// Every thread writes the same pointer here before it reads it.
struct [[__sycl_detail__::wg_scope]] OfBlock { LocalPointer shared; };
static OfBlock of_block;
static void* shared_memory() { return (char*)of_block.shared; }

// The struct travels as plain words, because the compiler would take one with pointers apart.
#define ENTRY(name, Arguments, prologue, ...) \
    static __attribute__((always_inline)) inline void name##_body(const Arguments& a); \
    struct alignas(Arguments) name##_words { unsigned long all[sizeof(Arguments) / 8]; }; \
    extern "C" [[__sycl_detail__::add_ir_attributes_function("sycl-nd-range-kernel", 3)]] void name(name##_words words, ##__VA_ARGS__) { \
        prologue; \
        Arguments a; \
        __builtin_memcpy(&a, &words, sizeof a); \
        name##_body(a); \
    } \
    static inline void name##_body(const Arguments& a)
#define KERNEL(name, Arguments) ENTRY(name, Arguments, )
#define BLOCK_KERNEL(name, Arguments) ENTRY(name, Arguments, of_block.shared = local.start, LocalMemory local)
