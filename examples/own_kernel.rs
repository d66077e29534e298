//! Runs kernels of your own between mathmux's calls, through cudarc. One draws from mathmux's random streams.
//! It needs an NVIDIA GPU.

use cudarc::driver::{LaunchConfig, PushKernelArg};
use mathmux::cudarc::{borrow, borrow_mut, context, in_order, lend, lend_mut};
use mathmux::elementwise as ew;
use mathmux::{MatMut, Matrix, Queue, blas, rng};

const SOURCE: &str = r#"
    extern "C" __global__ void clamp_below(double* x, int len, double floor) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < len && x[i] < floor) x[i] = floor;
    }

    extern "C" __global__ void draw(double* x, int len, size_t key, size_t low, size_t high, size_t word) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        mathmux::Philox engine(key, low, high, word);
        engine.skip(2ull * i);
        if (i < len) x[i] = mathmux::gamma(engine, 2.5, 0.3);
    }
"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    const N: usize = 2048;
    let q = Queue::open("cuda")?;
    let context = context(&q)?;
    let stream = context.new_stream()?;
    // Without contraction, the kernel's random numbers have the bits of `rng::fill`.
    let options = cudarc::nvrtc::CompileOptions { fmad: Some(false), ..Default::default() };
    let module = context.load_module(cudarc::nvrtc::compile_ptx_with_opts(
        rng::kernel_source() + SOURCE,
        options,
    )?)?;
    let (clamp, draw) = (module.load_function("clamp_below")?, module.load_function("draw")?);
    let (len, launch) = ((N * N) as i32, LaunchConfig::for_num_elems((N * N) as u32));

    let a = Matrix::from_fn(&q, N, N, |i, j| ((i * 7 + j * j) % 5) as f64 - 2.0)?;
    let mut product = Matrix::zeros(&q, N, N)?;
    blas::gemm(&q, 1.0, &a, &a, 0.0, &mut product)?;
    let mut expected = product.try_clone()?;
    ew::max(&q, ew::InPlace, 1.0, &mut expected)?;

    // Our memory in your kernel, which waits for the product as the sum waits for it.
    blas::gemm(&q, 1.0, &a, &a, 0.0, &mut product)?;
    lend_mut(&q, &stream, &mut product, |x| {
        // SAFETY: these are the kernel's parameters, and `x` has `len` elements.
        unsafe { stream.launch_builder(&clamp).arg(x).arg(&len).arg(&1.0_f64).launch(launch) }
    })??;
    let sum = ew::sum(&q, &product)?;
    println!("{}\nsum = {sum}", q.device());
    assert_eq!(sum, ew::sum(&q, &expected)?);
    assert!(lend(&q, &stream, &product, |x| stream.clone_dtoh(x))?? == expected.to_vec()?);

    // Your memory in our calls, with the kernel on the queue's own stream this time.
    let mut slice = stream.alloc_zeros::<f64>(N * N)?;
    borrow_mut(&q, &mut slice, |c| blas::gemm(&q, 1.0, &a, &a, 0.0, MatMut::col_major(c, N, N)?))??;
    // SAFETY: the queue outlives the stream, and the kernel's parameters are as above.
    unsafe {
        let ours = mathmux::cudarc::stream(&q)?;
        ours.launch_builder(&clamp).arg(&mut slice).arg(&len).arg(&1.0_f64).launch(launch)?;
    }
    assert_eq!(borrow(&q, &slice, |x| ew::sum(&q, x))??, sum);
    assert!(in_order(&q, &stream, || stream.clone_dtoh(&slice))?? == expected.to_vec()?);

    // Our random stream in your kernel.
    let mut engine = rng::Philox4x32::new(42).substream(3);
    let [key, low, high, word] = engine.kernel_arguments();
    lend_mut(&q, &stream, &mut product, |x| {
        // SAFETY: these are the kernel's parameters, and `x` has `len` elements.
        unsafe {
            stream
                .launch_builder(&draw)
                .arg(x)
                .arg(&len)
                .arg(&key)
                .arg(&low)
                .arg(&high)
                .arg(&word)
                .launch(launch)
        }
    })??;
    rng::fill(&q, &mut engine, &rng::Gamma::new(2.5, 0.3)?, &mut expected)?;
    assert!(product.to_vec()? == expected.to_vec()?);
    Ok(())
}
