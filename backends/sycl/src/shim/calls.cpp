// The C interface to SYCL and oneMKL, which have only one for C++. This folder's files are compiled as one.
//
// No exception leaves a function. It returns a status, and `mathmux_message` has the reason.

// Left unset, the mode comes from the environment variable of this name, and can round to bfloat16.
#define MKL_BLAS_COMPUTE_MODE compute_mode::standard

#include <mkl_version.h>
#include <oneapi/mkl/blas.hpp>
#include <oneapi/mkl/lapack.hpp>
#include <sycl/sycl.hpp>

#include <complex>
#include <map>
#include <mutex>
#include <string>
#include <utility>

namespace mkl = oneapi::mkl;

namespace {

// The codes of `functions.rs`.
enum Status : int { SUCCESS, FAILURE, OUT_OF_MEMORY, UNSUPPORTED, NEEDS_SCRATCH };

thread_local std::string message;

Status failed(Status status, const std::exception& exception) {
    message = exception.what();
    return status;
}

template <class Body> Status guarded(Body body) noexcept try {
    body();
    return SUCCESS;
} catch (const std::bad_alloc& exception) {
    return failed(OUT_OF_MEMORY, exception);
} catch (const mkl::host_bad_alloc& exception) {
    return failed(OUT_OF_MEMORY, exception);
} catch (const mkl::device_bad_alloc& exception) {
    return failed(OUT_OF_MEMORY, exception);
} catch (const mkl::unsupported_device& exception) {
    return failed(UNSUPPORTED, exception);
} catch (const mkl::unimplemented& exception) {
    return failed(UNSUPPORTED, exception);
} catch (const sycl::exception& exception) {
    return failed(exception.code() == sycl::errc::memory_allocation ? OUT_OF_MEMORY : FAILURE, exception);
} catch (const std::exception& exception) {
    return failed(FAILURE, exception);
} catch (...) {
    message = "an exception of an unknown type";
    return FAILURE;
}

// Runs LAPACK, which throws what it has to say about a matrix. That is no failure, and goes to `info`.
template <class Body> void with_info(std::int64_t& info, Body body) try {
    body();
} catch (const mkl::lapack::computation_error& error) {
    info = error.info();
} catch (const mkl::lapack::batch_error&) {
    // The batches that are bound have no `info`: their factors' zeros are already known.
}

// What has gone wrong in work that was submitted earlier.
struct Reports {
    std::mutex lock;
    std::int64_t info = 0;
    // It stays, because later work has used the results of the work that failed.
    std::exception_ptr failure;

    void take(const std::exception_ptr& exception) try {
        with_info(info, [&] { std::rethrow_exception(exception); });
    } catch (...) {
        if (!failure) failure = exception;
    }
};

// An in-order queue, which holds its submitters back when they are far ahead of the device.
struct Queue {
    std::shared_ptr<Reports> reports = std::make_shared<Reports>();
    sycl::queue queue;

    explicit Queue(const sycl::device& device)
        : queue(
              device,
              [reports = reports](sycl::exception_list all) {
                  for (const auto& exception : all) reports->take(exception);
              },
              sycl::property::queue::in_order{}) {}

    // Throws the failure of work that is done.
    void check() {
        std::lock_guard held(reports->lock);
        queue.throw_asynchronous();
        if (reports->failure) std::rethrow_exception(reports->failure);
    }

    // Waits for all work, and gives the `info` that LAPACK has reported since this was last asked.
    std::int64_t await_info() {
        queue.wait();
        check();
        std::lock_guard held(reports->lock);
        return std::exchange(reports->info, 0);
    }

    // `body` submits work, and returns its event.
    template <class Body> void submit(Body body) {
        std::lock_guard held(submitting);
        sycl::event event = body(queue);
        if (++submitted % STRIDE != 0) return;
        std::exchange(earlier, event).wait();
    }

private:
    // SYCL's scheduler takes time by a high power of the host tasks that are pending, and oneMKL uses
    // those. So the queue holds no more than twice this many submissions.
    static constexpr unsigned STRIDE = 32;
    std::mutex submitting;
    unsigned submitted = 0;
    sycl::event earlier;
};

using Events = std::vector<sycl::event>;

// Some of oneMKL's routines, such as `dot` and `trtri`, keep to the events that they are given and not to the queue's order.
template <class Routine> sycl::event in_order(sycl::queue& q, Routine routine) {
    sycl::event done = routine(Events{q.ext_oneapi_submit_barrier()});
    return q.ext_oneapi_submit_barrier({done});
}

template <class Body> Status submit(Queue* queue, Body body) noexcept {
    return guarded([&] { queue->submit(body); });
}

}

extern "C" const char* mathmux_message() { return message.c_str(); }
extern "C" int mathmux_mkl_version() { return INTEL_MKL_VERSION; }
