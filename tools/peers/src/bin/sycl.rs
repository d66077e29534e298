//! A large `gemm` on a SYCL device beside oneMKL's called from C++, and the cost of calls that nobody
//! waits for. The argument is the selector, and the default is `sycl:cpu`.

use mathmux::{Matrix, Queue, Vector, blas};
use mathmux_loader::{Binding, Library, functions};
use mathmux_peers::{Outcome, race};
use std::ffi::c_void;
use std::process::Command;
use std::time::Instant;

const PEER: &str = r#"
#include <oneapi/mkl/blas.hpp>
extern "C" void square(sycl::queue* q, long n, const double* a, double* c) {
    auto none = oneapi::mkl::transpose::nontrans;
    oneapi::mkl::blas::gemm(*q, none, none, n, n, n, 1.0, a, n, a, n, 0.0, c, n).wait();
}"#;

functions! {
    struct Peer {
        square(*mut c_void, i64, *const f64, *mut f64) -> ();
    }
}

/// Compiles the peer against the queue's own libraries, whose headers lie beside their folders.
fn peer(q: &Queue) -> Outcome<Peer> {
    let folder = tempfile::tempdir()?;
    let (source, peer) = (folder.path().join("peer.cpp"), folder.path().join("peer.so"));
    std::fs::write(&source, PEER)?;
    let mut command = Command::new("c++");
    command.args(["-std=c++17", "-O2", "-w", "-shared", "-fPIC", "-o"]).args([&peer, &source]);
    for library in &q.device().libraries {
        command.arg("-I").arg(library.path.with_file_name("../include")).arg(&library.path);
    }
    if !command.status()?.success() {
        return Err("the peer does not compile".into());
    }
    Ok(Peer::load(&Library::open(&peer, Binding::Local)?)?)
}

fn main() -> Outcome {
    let q = Queue::open(&std::env::args().nth(1).unwrap_or("sycl:cpu".into()))?;
    let (peer, queue) = (peer(&q)?, q.raw_stream().ok_or("it is not a SYCL device")?);
    println!("{}", q.device());
    for n in [1024, 2048] {
        let a = Matrix::from_fn(&q, n, n, |i, j| ((i + 3 * j) % 7) as f64)?;
        let (mut ours, mut theirs) = (Matrix::zeros(&q, n, n)?, Matrix::zeros(&q, n, n)?);
        let [our_time, their_time] = race(
            21,
            [&mut || Ok(blas::gemm(&q, 1.0, &a, &a, 0.0, &mut ours).and(q.sync())?), &mut || {
                // SAFETY: both are dense matrices of that order, in this queue's memory.
                unsafe { (peer.square)(queue, n as i64, a.as_ptr(), theirs.as_mut_ptr()) };
                Ok(())
            }],
        )?;
        assert_eq!(ours.to_vec()?, theirs.to_vec()?);
        println!("gemm of order {n}: {:.2} times the speed of C++", their_time / our_time);
    }
    let (x, mut y) = (Vector::full(&q, 4, 1.0)?, Vector::full(&q, 4, 0.0)?);
    for calls in [1_000, 10_000, 100_000] {
        let start = Instant::now();
        (0..calls).try_for_each(|_| blas::axpy(&q, 1.0, &x, &mut y)).and(q.sync())?;
        println!("{calls} calls of axpy: {:.1?} each", start.elapsed() / calls);
    }
    Ok(())
}
