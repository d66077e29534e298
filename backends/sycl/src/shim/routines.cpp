
// oneMKL's BLAS and LAPACK, with the arguments of the tables that all vendors share.

// What each routine takes first: `Work` of `binder.rs`.
struct Work {
    Queue* queue;
    // LAPACK's scratch memory. If it is too small, the routine only says what it needs.
    void* scratch;
    std::size_t scratch_bytes;
    // Where LAPACK's `info` goes, for which the routine then waits.
    std::int64_t* info;
};

namespace {

using Int = std::int64_t;
using Op = mkl::transpose;
using Uplo = mkl::uplo;
using Side = mkl::side;
using Diag = mkl::diag;
namespace blas = mkl::blas::column_major;
namespace lapack = mkl::lapack;

template <class T> struct Traits {
    using Real = T;
    static constexpr bool IS_COMPLEX = false;
    static constexpr char LETTER = sizeof(T) == 4 ? 's' : 'd';
};
template <class R> struct Traits<std::complex<R>> {
    using Real = R;
    static constexpr bool IS_COMPLEX = true;
    static constexpr char LETTER = sizeof(R) == 4 ? 'c' : 'z';
};

// Each function under its name in BLAS, such as `dgemm`.
using Routines = std::map<std::string, void*>;

// A line gives the name without the type's letter, oneMKL's function, and the parameters.
#define BLAS(name, function, ...) \
    all[prefix + name] = (void*)static_cast<Status (*)(Work*, __VA_ARGS__)>([](Work* work, auto... arguments) { \
        return submit(work->queue, [&](sycl::queue& q) { \
            return in_order(q, [&](const Events& earlier) { return blas::function(q, arguments..., earlier); }); \
        }); \
    })

// A scalar comes by pointer. oneMKL gets its value, so that it need not outlive the call.
template <class T> using Value = const T&;

template <class T> void add_blas(Routines& all) {
    using R = typename Traits<T>::Real;
    using In = const T*;
    using Out = T*;
    using V = Value<T>;
    const std::string prefix(1, Traits<T>::LETTER), real(1, Traits<R>::LETTER);
    BLAS("asum", asum, Int, In, Int, R*);
    BLAS("axpy", axpy, Int, V, In, Int, Out, Int);
    BLAS("axpby", axpby, Int, V, In, Int, V, Out, Int);
    BLAS("copy", copy, Int, In, Int, Out, Int);
    BLAS("rot", rot, Int, Out, Int, Out, Int, Value<R>, V);
    BLAS("rotg", rotg, Out, Out, R*, Out);
    BLAS("scal", scal, Int, V, Out, Int);
    BLAS("swap", swap, Int, Out, Int, Out, Int);

    BLAS("gemv", gemv, Op, Int, Int, V, In, Int, In, Int, V, Out, Int);
    BLAS("gbmv", gbmv, Op, Int, Int, Int, Int, V, In, Int, In, Int, V, Out, Int);
    BLAS("trmv", trmv, Uplo, Op, Diag, Int, In, Int, Out, Int);
    BLAS("trsv", trsv, Uplo, Op, Diag, Int, In, Int, Out, Int);
    BLAS("tbmv", tbmv, Uplo, Op, Diag, Int, Int, In, Int, Out, Int);
    BLAS("tbsv", tbsv, Uplo, Op, Diag, Int, Int, In, Int, Out, Int);
    BLAS("tpmv", tpmv, Uplo, Op, Diag, Int, In, Out, Int);
    BLAS("tpsv", tpsv, Uplo, Op, Diag, Int, In, Out, Int);

    BLAS("gemm", gemm, Op, Op, Int, Int, Int, V, In, Int, In, Int, V, Out, Int);
    BLAS("gemmt", gemmt, Uplo, Op, Op, Int, Int, V, In, Int, In, Int, V, Out, Int);
    BLAS("symm", symm, Side, Uplo, Int, Int, V, In, Int, In, Int, V, Out, Int);
    BLAS("syrk", syrk, Uplo, Op, Int, Int, V, In, Int, V, Out, Int);
    BLAS("syr2k", syr2k, Uplo, Op, Int, Int, V, In, Int, In, Int, V, Out, Int);
    BLAS("trmm", trmm, Side, Uplo, Op, Diag, Int, Int, V, In, Int, Out, Int);
    BLAS("trsm", trsm, Side, Uplo, Op, Diag, Int, Int, V, In, Int, Out, Int);
    BLAS("omatcopy", omatcopy, Op, Int, Int, V, In, Int, Out, Int);
    BLAS("omatadd", omatadd, Op, Op, Int, Int, V, In, Int, V, In, Int, Out, Int);

    BLAS("axpy_batch", axpy_batch, Int, V, In, Int, Int, Out, Int, Int, Int);
    BLAS("copy_batch", copy_batch, Int, In, Int, Int, Out, Int, Int, Int);
    BLAS("gemv_batch", gemv_batch, Op, Int, Int, V, In, Int, Int, In, Int, Int, V, Out, Int, Int, Int);
    BLAS("dgmm_batch", dgmm_batch, Side, Int, Int, In, Int, Int, In, Int, Int, Out, Int, Int, Int);
    BLAS("gemm_batch", gemm_batch, Op, Op, Int, Int, Int, V, In, Int, Int, In, Int, Int, V, Out, Int, Int, Int);
    // `syrk_batch` is missing: it can read an output whose `beta` is zero, and refuses some valid arguments.
    BLAS("trsm_batch", trsm_batch, Side, Uplo, Op, Diag, Int, Int, V, In, Int, Int, Out, Int, Int, Int);

    if constexpr (Traits<T>::IS_COMPLEX) {
        BLAS("dotu", dotu, Int, In, Int, In, Int, Out);
        BLAS("dotc", dotc, Int, In, Int, In, Int, Out);
        BLAS(real + "rot", rot, Int, Out, Int, Out, Int, Value<R>, Value<R>);
        BLAS(real + "scal", scal, Int, Value<R>, Out, Int);
        BLAS("hemv", hemv, Uplo, Int, V, In, Int, In, Int, V, Out, Int);
        BLAS("hbmv", hbmv, Uplo, Int, Int, V, In, Int, In, Int, V, Out, Int);
        BLAS("hpmv", hpmv, Uplo, Int, V, In, In, Int, V, Out, Int);
        BLAS("geru", geru, Int, Int, V, In, Int, In, Int, Out, Int);
        BLAS("gerc", gerc, Int, Int, V, In, Int, In, Int, Out, Int);
        BLAS("her", her, Uplo, Int, Value<R>, In, Int, Out, Int);
        BLAS("hpr", hpr, Uplo, Int, Value<R>, In, Int, Out);
        BLAS("her2", her2, Uplo, Int, V, In, Int, In, Int, Out, Int);
        BLAS("hpr2", hpr2, Uplo, Int, V, In, Int, In, Int, Out);
        BLAS("hemm", hemm, Side, Uplo, Int, Int, V, In, Int, In, Int, V, Out, Int);
        BLAS("herk", herk, Uplo, Op, Int, Int, Value<R>, In, Int, Value<R>, Out, Int);
        BLAS("her2k", her2k, Uplo, Op, Int, Int, V, In, Int, In, Int, Value<R>, Out, Int);
    } else {
        BLAS("dot", dot, Int, In, Int, In, Int, Out);
        // Unlike the shared table's `rotm`, this one reads its parameters later, on the device.
        BLAS("rotm_from_device", rotm, Int, Out, Int, Out, Int, In);
        BLAS("symv", symv, Uplo, Int, V, In, Int, In, Int, V, Out, Int);
        BLAS("sbmv", sbmv, Uplo, Int, Int, V, In, Int, In, Int, V, Out, Int);
        BLAS("spmv", spmv, Uplo, Int, V, In, In, Int, V, Out, Int);
        BLAS("ger", ger, Int, Int, V, In, Int, In, Int, Out, Int);
        BLAS("syr", syr, Uplo, Int, V, In, Int, Out, Int);
        BLAS("spr", spr, Uplo, Int, V, In, Int, Out);
        BLAS("syr2", syr2, Uplo, Int, V, In, Int, In, Int, Out, Int);
        BLAS("spr2", spr2, Uplo, Int, V, In, Int, In, Int, Out);
    }
}

// A product of narrow inputs into single precision, named by the inputs' type.
template <class T> void add_mixed(Routines& all, const std::string& prefix) {
    using V = Value<float>;
    BLAS("_gemm_batch", gemm_batch, Op, Op, Int, Int, Int, V, const T*, Int, Int, const T*, Int, Int, V, float*, Int, Int, Int);
}

#ifdef HAS_LAPACK
// oneMKL's query for a routine's scratch memory takes the routine's arguments without the arrays.
template <class A> auto unless_array(A argument) {
    if constexpr (std::is_pointer_v<A>) return std::tuple();
    else return std::tuple(argument);
}

template <class T, class Query, class Routine, class... A> Status run_lapack(Work* work, Query query, Routine routine, A... arguments) {
    Queue* queue = work->queue;
    Int len = 0;
    Status status = guarded([&] { len = std::apply(query, std::tuple_cat(std::tie(queue->queue), unless_array(arguments)...)); });
    if (status != SUCCESS) return status;
    if (len * sizeof(T) > work->scratch_bytes) return work->scratch_bytes = len * sizeof(T), NEEDS_SCRATCH;
    return submit(queue, [&](sycl::queue& q) {
        // Some routines read their scratch memory before they write it.
        if (len > 0) q.memset(work->scratch, 0, len * sizeof(T));
        // `info` is thrown by the call or handed to the queue later, where an earlier routine's may lie.
        if (work->info) queue->await_info();
        Int info = 0;
        sycl::event done = in_order(q, [&](const Events& earlier) {
            sycl::event own;
            with_info(info, [&] { own = routine(q, arguments..., (T*)work->scratch, len, earlier); });
            return own;
        });
        if (work->info) *work->info = std::max(info, queue->await_info());
        return done;
    });
}

// A line gives oneMKL's function and its parameters, up to the scratch memory.
#define LAPACK(function, ...) \
    all[prefix + #function] = (void*)static_cast<Status (*)(Work*, __VA_ARGS__)>([](Work* work, auto... arguments) { \
        auto query = [](sycl::queue& q, auto... sizes) { return lapack::function##_scratchpad_size<T>(q, sizes...); }; \
        auto routine = [](sycl::queue& q, auto... rest) { return lapack::function(q, rest...); }; \
        return run_lapack<T>(work, query, routine, arguments...); \
    })

template <class T> void add_lapack(Routines& all) {
    using R = typename Traits<T>::Real;
    using A = T*;
    const std::string prefix(1, Traits<T>::LETTER);
    LAPACK(potrf, Uplo, Int, A, Int);
    LAPACK(potrs, Uplo, Int, Int, A, Int, A, Int);
    LAPACK(potri, Uplo, Int, A, Int);
    LAPACK(getrf, Int, Int, A, Int, Int*);
    LAPACK(getrs, Op, Int, Int, A, Int, Int*, A, Int);
    LAPACK(getri, Int, A, Int, Int*);
    LAPACK(sytrf, Uplo, Int, A, Int, Int*);
    LAPACK(trtrs, Uplo, Op, Diag, Int, Int, A, Int, A, Int);
    LAPACK(trtri, Uplo, Diag, Int, A, Int);
    LAPACK(geqrf, Int, Int, A, Int, A);
    LAPACK(gerqf, Int, Int, A, Int, A);
    LAPACK(gebrd, Int, Int, A, Int, R*, R*, A, A);
    LAPACK(gesvd, mkl::jobsvd, mkl::jobsvd, Int, Int, A, Int, R*, A, Int, A, Int);
    LAPACK(getri_batch, Int, A, Int, Int, Int*, Int, Int);
    LAPACK(getrs_batch, Op, Int, Int, A, Int, Int, Int*, Int, A, Int, Int, Int);
    LAPACK(geqrf_batch, Int, Int, A, Int, Int, A, Int, Int);
    if constexpr (Traits<T>::IS_COMPLEX) {
        LAPACK(hetrf, Uplo, Int, A, Int, Int*);
        LAPACK(ungqr, Int, Int, Int, A, Int, A);
        LAPACK(unmqr, Side, Op, Int, Int, Int, A, Int, A, A, Int);
        LAPACK(unmrq, Side, Op, Int, Int, Int, A, Int, A, A, Int);
        LAPACK(ungtr, Uplo, Int, A, Int, A);
        LAPACK(unmtr, Side, Uplo, Op, Int, Int, A, Int, A, A, Int);
        LAPACK(ungbr, mkl::generate, Int, Int, Int, A, Int, A);
        LAPACK(hetrd, Uplo, Int, A, Int, R*, R*, A);
        LAPACK(heevd, mkl::job, Uplo, Int, A, Int, R*);
        LAPACK(ungqr_batch, Int, Int, Int, A, Int, Int, A, Int, Int);
    } else {
        LAPACK(orgqr, Int, Int, Int, A, Int, A);
        LAPACK(ormqr, Side, Op, Int, Int, Int, A, Int, A, A, Int);
        LAPACK(ormrq, Side, Op, Int, Int, Int, A, Int, A, A, Int);
        LAPACK(orgtr, Uplo, Int, A, Int, A);
        LAPACK(ormtr, Side, Uplo, Op, Int, Int, A, Int, A, A, Int);
        LAPACK(orgbr, mkl::generate, Int, Int, Int, A, Int, A);
        LAPACK(sytrd, Uplo, Int, A, Int, R*, R*, A);
        LAPACK(syevd, mkl::job, Uplo, Int, A, Int, R*);
        LAPACK(orgqr_batch, Int, Int, Int, A, Int, Int, A, Int, Int);
    }
}
#else
template <class T> void add_lapack(Routines&) {}
#endif

template <class... T> Routines routines_of() {
    Routines all;
    (add_blas<T>(all), ...), (add_lapack<T>(all), ...);
    add_mixed<sycl::half>(all, "f16"), add_mixed<mkl::bfloat16>(all, "bf16");
    return all;
}

}

// The function with this name, or null.
extern "C" void* mathmux_routine(const char* name) {
    void* address = nullptr;
    guarded([&] {
        static const Routines all = routines_of<float, double, std::complex<float>, std::complex<double>>();
        if (auto found = all.find(name); found != all.end()) address = found->second;
    });
    return address;
}
