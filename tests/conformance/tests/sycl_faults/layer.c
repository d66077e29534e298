// An OpenCL layer that takes features away from the CPU's device, and makes it fail on demand.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

// The tests set and read these. A negative allowance has no end.
atomic_long hides_double, local_memory, largest_allocation, refuses_modules;
atomic_long allowed_allocations = -1, allowed_launches = -1, live_blocks;

static cl_icd_dispatch ours;
static const cl_icd_dispatch* next;
static clDeviceMemAllocINTEL_fn next_allocate;
static clSharedMemAllocINTEL_fn next_allocate_shared;
static clHostMemAllocINTEL_fn next_allocate_on_host;
static clMemBlockingFreeINTEL_fn next_free;

static int is_allowed(atomic_long* allowance) { return *allowance < 0 || (*allowance > 0 && (*allowance)--); }

static cl_int device_info(cl_device_id device, cl_device_info name, size_t size, void* value, size_t* used) {
    cl_int status = next->clGetDeviceInfo(device, name, size, value, used);
    if (status != CL_SUCCESS || !value) return status;
    if (name == CL_DEVICE_LOCAL_MEM_SIZE && local_memory) *(cl_ulong*)value = local_memory;
    if (name == CL_DEVICE_MAX_MEM_ALLOC_SIZE && largest_allocation) *(cl_ulong*)value = largest_allocation;
    if (name == CL_DEVICE_DOUBLE_FP_CONFIG && hides_double) *(cl_device_fp_config*)value = 0;
    if (name == CL_DEVICE_EXTENSIONS && hides_double)
        for (char* at; (at = strstr(value, "cl_khr_fp64"));) memset(at, ' ', strlen("cl_khr_fp64"));
    return status;
}

// Whether SPIR-V declares a floating-point type of 64 bits.
static int has_double(const cl_uint* words, size_t count) {
    enum { HEADER_WORDS = 5, OP_TYPE_FLOAT = 22 };
    for (size_t at = HEADER_WORDS; at < count; at += words[at] >> 16)
        if ((words[at] & 0xffff) == OP_TYPE_FLOAT && words[at + 2] == 64) return 1;
    return 0;
}

static cl_program program(cl_context context, const void* code, size_t len, cl_int* status) {
    if (refuses_modules || (hides_double && has_double(code, len / 4))) return *status = CL_INVALID_VALUE, NULL;
    return next->clCreateProgramWithIL(context, code, len, status);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t* offset, const size_t* global,
                     const size_t* local, cl_uint waits, const cl_event* wait_list, cl_event* event) {
    if (!is_allowed(&allowed_launches)) return CL_DEVICE_NOT_AVAILABLE;
    return next->clEnqueueNDRangeKernel(queue, kernel, axes, offset, global, local, waits, wait_list, event);
}

static void* allocate(cl_context context, cl_device_id device, const cl_mem_properties_intel* properties, size_t size,
                      cl_uint alignment, cl_int* status) {
    if (largest_allocation && size > largest_allocation) abort();
    if (!is_allowed(&allowed_allocations)) return *status = CL_OUT_OF_RESOURCES, NULL;
    live_blocks++;
    return next_allocate(context, device, properties, size, alignment, status);
}

// oneMKL makes these two kinds for itself. They never fail, but the same function frees them.
static void* allocate_shared(cl_context context, cl_device_id device, const cl_mem_properties_intel* properties, size_t size,
                             cl_uint alignment, cl_int* status) {
    return live_blocks++, next_allocate_shared(context, device, properties, size, alignment, status);
}

static void* allocate_on_host(cl_context context, const cl_mem_properties_intel* properties, size_t size, cl_uint alignment,
                              cl_int* status) {
    return live_blocks++, next_allocate_on_host(context, properties, size, alignment, status);
}

static cl_int release(cl_context context, void* block) { return live_blocks--, next_free(context, block); }

static void* extension(cl_platform_id platform, const char* name) {
    void* function = next->clGetExtensionFunctionAddressForPlatform(platform, name);
    if (!strcmp(name, "clDeviceMemAllocINTEL")) return next_allocate = function, allocate;
    if (!strcmp(name, "clSharedMemAllocINTEL")) return next_allocate_shared = function, allocate_shared;
    if (!strcmp(name, "clHostMemAllocINTEL")) return next_allocate_on_host = function, allocate_on_host;
    if (!strcmp(name, "clMemBlockingFreeINTEL")) return next_free = function, release;
    return function;
}

cl_int clGetLayerInfo(cl_layer_info name, size_t size, void* value, size_t* used) {
    if (name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
    if (value) *(cl_layer_api_version*)value = CL_LAYER_API_VERSION_100;
    if (used) *used = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

cl_int clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch* target, cl_uint* our_entries,
                                 const cl_icd_dispatch** dispatch, const cl_layer_properties* properties) {
    ours.clGetDeviceInfo = device_info;
    ours.clCreateProgramWithIL = program;
    ours.clEnqueueNDRangeKernel = launch;
    ours.clGetExtensionFunctionAddressForPlatform = extension;
    next = target, *dispatch = &ours, *our_entries = sizeof ours / sizeof(void*);
    return CL_SUCCESS;
}
