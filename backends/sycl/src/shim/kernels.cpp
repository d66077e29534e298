
// mathmux's own kernels: from their source to SPIR-V, which can be cached, and from that to a launch.

namespace experimental = sycl::ext::oneapi::experimental;
using Module = sycl::kernel_bundle<sycl::bundle_state::executable>;

struct Kernel {
    sycl::kernel kernel;
    bool takes_shared_memory;
};

namespace {

template <class Source>
Module build(Queue* queue, experimental::source_language language, const Source& source, std::vector<std::string> options) {
    auto bundle = experimental::create_kernel_bundle_from_source(queue->queue.get_context(), language, source);
    return experimental::build(bundle, {queue->queue.get_device()}, experimental::properties{experimental::build_options{options}});
}

}

// The code stays valid until this thread compiles again.
extern "C" Status mathmux_compile(Queue* queue, const char* source, const std::byte** code, std::size_t* len) {
    return guarded([&] {
#if INTEL_MKL_VERSION < 20250200
        throw std::runtime_error("the run-time compiler of oneAPI before 2025.2 gives no code to keep");
#else
        // The kernels need no device library, and the wheels of 2025 lack those.
        const char* alone = __LIBSYCL_MAJOR_VERSION < 9 ? "-fno-sycl-device-lib=all" : "--no-offloadlib";
        Module module = build(queue, experimental::source_language::sycl, std::string(source),
                              {"-ffp-contract=off", "-fno-sycl-instrument-device-code", "-w", alone});
        if (module.end() - module.begin() != 1) throw std::runtime_error("the device cannot run all of the kernels");
        thread_local std::vector<std::byte> spirv;
        spirv = module.begin()->ext_oneapi_get_backend_content();
        *code = spirv.data(), *len = spirv.size();
#endif
    });
}

extern "C" Status mathmux_module_load(Queue* queue, const std::byte* code, std::size_t len, const char* options, Module** module) {
    return guarded([&] {
        *module = new Module(build(queue, experimental::source_language::spirv, std::vector(code, code + len), {options}));
    });
}

extern "C" Status mathmux_module_kernel(Module* module, const char* name, Kernel** kernel) {
    return guarded([&] {
        sycl::kernel found = module->ext_oneapi_get_kernel(std::string("__sycl_kernel_") + name);
        *kernel = new Kernel{found, found.get_info<sycl::info::kernel::num_args>() == 2};
    });
}

extern "C" Status mathmux_module_unload(Module* module, Kernel* const* kernels, std::size_t count) {
    return guarded([&] {
        for (std::size_t at = 0; at < count; at++) delete kernels[at];
        delete module;
    });
}

extern "C" Status mathmux_launch(Queue* queue, Kernel* kernel, const unsigned* grid, const unsigned* block,
                                 std::size_t shared_bytes, const void* parameter, std::size_t len) {
    // SYCL's last axis is CUDA's first.
    sycl::range<3> groups(grid[2], grid[1], grid[0]), group(block[2], block[1], block[0]);
    struct alignas(16) Word { char bytes[16]; };
    return submit(queue, [&](sycl::queue& q) {
        return q.submit([&](sycl::handler& handler) {
            handler.set_arg(0, experimental::raw_kernel_arg(parameter, len));
            if (kernel->takes_shared_memory)
                handler.set_arg(1, sycl::local_accessor<Word>(shared_bytes / sizeof(Word) + 1, handler));
            handler.parallel_for(sycl::nd_range<3>(groups * group, group), kernel->kernel);
        });
    });
}
