
// Devices, queues, memory and events.

// `Hardware` of `functions.rs`.
struct Hardware {
    sycl::device* device;
    char name[256], driver[64];
    std::size_t memory, largest_allocation, local_memory, largest_work_group;
    bool is_gpu, is_integrated, has_double, has_exact_division;
};

namespace {

constexpr unsigned INTEL = 0x8086;

std::vector<sycl::device> intel_devices(sycl::backend backend, sycl::info::device_type type) {
    std::vector<sycl::device> found;
    for (const auto& device : sycl::device::get_devices(type)) {
        bool is_intels = device.get_info<sycl::info::device::vendor_id>() == INTEL;
        if (is_intels && device.get_backend() == backend && device.has(sycl::aspect::usm_device_allocations))
            found.push_back(device);
    }
    return found;
}

Hardware describe(const sycl::device& device) {
    namespace info = sycl::info::device;
    Hardware hardware = {new sycl::device(device)};
    device.get_info<info::name>().copy(hardware.name, sizeof hardware.name - 1);
    device.get_info<info::driver_version>().copy(hardware.driver, sizeof hardware.driver - 1);
    hardware.memory = device.get_info<info::global_mem_size>();
    hardware.largest_allocation = device.get_info<info::max_mem_alloc_size>();
    hardware.local_memory = device.get_info<info::local_mem_size>();
    hardware.largest_work_group = device.get_info<info::max_work_group_size>();
    hardware.is_gpu = device.is_gpu();
    hardware.is_integrated = device.is_gpu() && device.get_info<info::host_unified_memory>();
    hardware.has_double = device.has(sycl::aspect::fp64);
    for (auto ability : device.get_info<info::single_fp_config>())
        hardware.has_exact_division |= ability == sycl::info::fp_config::correctly_rounded_divide_sqrt;
    return hardware;
}

}

// Lists the GPUs and then the CPU, as far as there is room. Both drivers show a GPU, and Level Zero is preferred.
extern "C" Status mathmux_devices(Hardware* list, std::size_t room, std::size_t* count) {
    return guarded([&] {
        using sycl::info::device_type;
        auto all = intel_devices(sycl::backend::ext_oneapi_level_zero, device_type::gpu);
        if (all.empty()) all = intel_devices(sycl::backend::opencl, device_type::gpu);
        for (const auto& cpu : intel_devices(sycl::backend::opencl, device_type::cpu)) all.push_back(cpu);
        for (*count = 0; *count < std::min(room, all.size()); ++*count) list[*count] = describe(all[*count]);
    });
}

extern "C" Status mathmux_queue_create(Queue** queue, sycl::device* device) {
    return guarded([&] { *queue = new Queue(*device); });
}

extern "C" void mathmux_queue_destroy(Queue* queue) { delete queue; }
extern "C" sycl::queue* mathmux_queue_native(Queue* queue) { return &queue->queue; }

extern "C" Status mathmux_queue_sync(Queue* queue) {
    return guarded([&] { queue->queue.wait(), queue->check(); });
}

extern "C" Status mathmux_allocate(Queue* queue, void** block, std::size_t bytes) {
    return guarded([&] {
        *block = sycl::aligned_alloc_device(64, bytes, queue->queue);
        if (!*block) throw std::bad_alloc();
    });
}

extern "C" Status mathmux_free(Queue* queue, void* block) {
    return guarded([&] { sycl::free(block, queue->queue); });
}

extern "C" Status mathmux_zero(Queue* queue, void* memory, std::size_t bytes) {
    return submit(queue, [&](sycl::queue& q) { return q.memset(memory, 0, bytes); });
}

extern "C" Status mathmux_copy(Queue* queue, void* target, const void* source, std::size_t bytes) {
    return submit(queue, [&](sycl::queue& q) { return q.memcpy(target, source, bytes); });
}

extern "C" Status mathmux_event_record(Queue* queue, sycl::event** event) {
    return submit(queue, [&](sycl::queue& q) { return *(*event = new sycl::event(q.ext_oneapi_submit_barrier())); });
}

extern "C" void mathmux_event_destroy(sycl::event* event) { delete event; }

// These two take the event's own queue, which has its failures.
extern "C" Status mathmux_event_sync(Queue* queue, sycl::event* event) {
    return guarded([&] { event->wait(), queue->check(); });
}

extern "C" Status mathmux_event_query(Queue* queue, sycl::event* event, bool* is_passed) {
    return guarded([&] {
        auto status = event->get_info<sycl::info::event::command_execution_status>();
        *is_passed = status == sycl::info::event_command_status::complete;
        queue->check();
    });
}

extern "C" Status mathmux_queue_wait(Queue* queue, sycl::event* event) {
    return submit(queue, [&](sycl::queue& q) { return q.ext_oneapi_submit_barrier({*event}); });
}
