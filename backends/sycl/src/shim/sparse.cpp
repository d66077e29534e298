
// oneMKL's sparse BLAS. A handle lasts for one call, because the values may not change while it has them.

#ifdef HAS_SPARSE
#include <oneapi/mkl/spblas.hpp>

// Laid out as in `sparse.rs`.
struct SparseCall {
    Int rows, cols, right_sides, x_ld, y_ld;
    void *offsets, *columns, *values, *x, *y;
    const void *alpha, *beta;
    bool is_double, is_complex, is_wide, is_inverse, is_lower;
};

namespace {

template <class T, class I> sycl::event apply(sycl::queue& q, const SparseCall& a, const Events& earlier) {
    namespace sparse = mkl::sparse;
    const T alpha = *(const T*)a.alpha, beta = *(const T*)a.beta;
    sparse::matrix_handle_t handle = nullptr;
    sparse::init_matrix_handle(&handle);
    sycl::event done;
    try {
        done = sparse::set_csr_data(q, handle, I(a.rows), I(a.cols), mkl::index_base::zero, (I*)a.offsets, (I*)a.columns, (T*)a.values, earlier);
        for (Int j = 0; j < a.right_sides; j++) {
            T *x = (T*)a.x + j * a.x_ld, *y = (T*)a.y + j * a.y_ld;
            if (a.is_inverse) {
                const auto uplo = a.is_lower ? mkl::uplo::lower : mkl::uplo::upper;
                done = sparse::trsv(q, uplo, mkl::transpose::nontrans, mkl::diag::nonunit, alpha, handle, x, y, {done});
            } else {
                // Its manual does not promise to leave the output unread.
                if (beta == T(0)) done = q.memset(y, 0, a.rows * sizeof(T), done);
                done = sparse::gemv(q, mkl::transpose::nontrans, alpha, handle, x, beta, y, {done});
            }
        }
    } catch (...) {
        sparse::release_matrix_handle(q, &handle, {done}).wait();
        throw;
    }
    return sparse::release_matrix_handle(q, &handle, {done});
}

template <class T> sycl::event apply_in(sycl::queue& q, const SparseCall& a, const Events& earlier) {
    return a.is_wide ? apply<T, std::int64_t>(q, a, earlier) : apply<T, std::int32_t>(q, a, earlier);
}

}

extern "C" Status mathmux_sparse_apply(Queue* queue, const SparseCall* call) {
    return submit(queue, [&](sycl::queue& q) {
        auto routine = call->is_complex ? call->is_double ? apply_in<std::complex<double>> : apply_in<std::complex<float>>
                                        : call->is_double ? apply_in<double> : apply_in<float>;
        return in_order(q, [&](const Events& earlier) { return routine(q, *call, earlier); });
    });
}
#endif
