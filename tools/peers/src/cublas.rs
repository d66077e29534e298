//! A large gemm beside the raw cuBLAS call, on the same memory and stream.

use crate::{Outcome, race};
use mathmux::{Matrix, Queue, blas, rng};
use mathmux_loader::{Binding, Library, functions};
use std::ffi::c_void;

type Handle = *mut c_void;

functions! {
    struct Cublas {
        cublasCreate_v2(*mut Handle) -> i32;
        cublasSetStream_v2(Handle, Handle) -> i32;
        cublasDgemm_v2(
            Handle, i32, i32, i32, i32, i32, &f64, *const f64, i32, *const f64, i32, &f64, *mut f64, i32
        ) -> i32;
    }
}

pub fn check(status: i32) -> Outcome {
    if status == 0 { Ok(()) } else { Err(format!("the peer returned status {status}").into()) }
}

pub fn run() -> Outcome {
    const N: i32 = 4096;
    let (q, n) = (Queue::open("cuda")?, N as usize);
    let api = Cublas::load(&Library::open(&q.device().libraries[1].path, Binding::Local)?)?;
    let mut engine = rng::Philox4x32::new(1);
    let mut random = || -> Outcome<Matrix<f64>> {
        let mut matrix = Matrix::zeros(&q, n, n)?;
        rng::fill(&q, &mut engine, &rng::Normal::new(0.0, 1.0)?, &mut matrix)?;
        Ok(matrix)
    };
    let (a, b, mut ours, mut theirs) = (random()?, random()?, random()?, random()?);
    let mut handle = std::ptr::null_mut();
    // SAFETY: the queue has made its context current on this thread, and outlives the handle's use.
    unsafe {
        check((api.cublasCreate_v2)(&mut handle))?;
        check((api.cublasSetStream_v2)(handle, q.raw_stream().ok_or("no stream")?))?;
    }
    let [our_time, their_time] = race(
        41,
        [
            &mut || Ok(blas::gemm(&q, 1.0, &a, &b, 0.0, &mut ours).and_then(|()| q.sync())?),
            &mut || {
                let (a, b, c) = (a.as_ptr(), b.as_ptr(), theirs.as_mut_ptr());
                // SAFETY: all three are N × N matrices on the device.
                check(unsafe {
                    (api.cublasDgemm_v2)(handle, 0, 0, N, N, N, &1.0, a, N, b, N, &0.0, c, N)
                })?;
                Ok(q.sync()?)
            },
        ],
    )?;
    if ours.to_vec()? != theirs.to_vec()? {
        return Err("the results differ".into());
    }
    let rate = |time: f64| 2e-12 * f64::from(N).powi(3) / time;
    let ratio = their_time / our_time;
    println!("{}", q.device());
    println!(
        "f64 gemm {N}³: {:.2} TFLOP/s, cuBLAS {:.2}, ratio {ratio:.3}",
        rate(our_time),
        rate(their_time)
    );
    Ok(())
}
