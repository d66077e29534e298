
// oneMKL's Fourier transforms.

#ifdef HAS_DFT
#include <oneapi/mkl/dft.hpp>

namespace dft = mkl::dft;

// Laid out as in `transforms.rs`. The lists start with the slowest axis, and each pair with the signal.
struct TransformShape {
    Int rank, lengths[3], strides[2][3], distances[2], batch;
    double factor;
    bool is_double, is_real, is_forward, is_in_place;
};

struct Transform {
    virtual ~Transform() = default;
    virtual Int work_bytes() = 0;
    virtual sycl::event compute(void* x, void* y, void* work, const Events& earlier) = 0;
};

namespace {

template <class R, class Signal> class Plan : public Transform {
    using Param = dft::config_param;
    using Spectrum = std::complex<R>;
    static constexpr bool IS_REAL = std::is_same_v<R, Signal>;

    TransformShape shape;
    // On the CPU's device, oneMKL refuses an external one.
    bool takes_work_area;
    dft::descriptor<sizeof(R) == 8 ? dft::precision::DOUBLE : dft::precision::SINGLE, IS_REAL ? dft::domain::REAL : dft::domain::COMPLEX> descriptor;

public:
    Plan(sycl::queue& q, const TransformShape& shape)
        : shape(shape), takes_work_area(q.get_device().is_gpu()), descriptor(std::vector<std::int64_t>(shape.lengths, shape.lengths + shape.rank)) {
        for (int side : {0, 1}) {
            // The list starts with an offset.
            std::vector<std::int64_t> strides = {0};
            strides.insert(strides.end(), shape.strides[side], shape.strides[side] + shape.rank);
            descriptor.set_value(side == 0 ? Param::FWD_STRIDES : Param::BWD_STRIDES, strides);
            descriptor.set_value(side == 0 ? Param::FWD_DISTANCE : Param::BWD_DISTANCE, shape.distances[side]);
        }
        descriptor.set_value(Param::NUMBER_OF_TRANSFORMS, shape.batch);
        descriptor.set_value(Param::PLACEMENT, shape.is_in_place ? dft::config_value::INPLACE : dft::config_value::NOT_INPLACE);
        descriptor.set_value(shape.is_forward ? Param::FORWARD_SCALE : Param::BACKWARD_SCALE, R(shape.factor));
        if (takes_work_area) descriptor.set_value(Param::WORKSPACE_PLACEMENT, dft::config_value::WORKSPACE_EXTERNAL);
        descriptor.commit(q);
    }

    Int work_bytes() override {
        std::int64_t bytes = 0;
        if (takes_work_area) descriptor.get_value(Param::WORKSPACE_EXTERNAL_BYTES, &bytes);
        return bytes;
    }

    sycl::event compute(void* x, void* y, void* work, const Events& earlier) override {
        if (takes_work_area) descriptor.set_workspace((R*)work);
        if constexpr (!IS_REAL) {
            if (shape.is_in_place && shape.is_forward) return dft::compute_forward(descriptor, (Signal*)y, earlier);
            if (shape.is_in_place) return dft::compute_backward(descriptor, (Signal*)y, earlier);
        }
        if (shape.is_forward) return dft::compute_forward(descriptor, (Signal*)x, (Spectrum*)y, earlier);
        return dft::compute_backward(descriptor, (Spectrum*)x, (Signal*)y, earlier);
    }
};

template <class R> Transform* new_plan(sycl::queue& q, const TransformShape& shape) {
    if (shape.is_real) return new Plan<R, R>(q, shape);
    return new Plan<R, std::complex<R>>(q, shape);
}

}

extern "C" Status mathmux_transform_create(Queue* queue, const TransformShape* shape, Transform** transform, Int* work_bytes) {
    return submit(queue, [&](sycl::queue& q) {
        std::unique_ptr<Transform> made(shape->is_double ? new_plan<double>(q, *shape) : new_plan<float>(q, *shape));
        *work_bytes = made->work_bytes();
        *transform = made.release();
        return sycl::event();
    });
}

extern "C" void mathmux_transform_destroy(Transform* transform) { delete transform; }

extern "C" Status mathmux_transform_compute(Queue* queue, Transform* transform, void* x, void* y, void* work) {
    auto routine = [&](const Events& earlier) { return transform->compute(x, y, work, earlier); };
    return submit(queue, [&](sycl::queue& q) { return in_order(q, routine); });
}
#endif
