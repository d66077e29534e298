//! Philox fills beside rand, MKL's VSL and cuRAND.

use mathmux::rng::{self, Algorithm, Distribution, Engine, VendorEngine};
use mathmux::{Element, Queue, Vector};
use mathmux_loader::{Binding, Library, functions};
use mathmux_peers::{Outcome, race};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use std::ffi::c_void;
use std::hint::black_box;

fn check(status: i32) -> Outcome {
    if status == 0 { Ok(()) } else { Err(format!("the peer returned status {status}").into()) }
}

fn report(name: &str, len: usize, ours: f64, peers: &[(&str, f64)]) {
    let rate = |time: f64| 1e-9 * len as f64 / time;
    let peer =
        |&(name, time): &(&str, f64)| format!("  {name} {:.3} ({:.2}×)", rate(time), time / ours);
    println!("{name:<28} {:>8.3} G/s{}", rate(ours), peers.iter().map(peer).collect::<String>());
}

fn on_cpu<T: Element>(
    name: &str,
    mut engine: impl Engine,
    ours: impl Distribution<T>,
    theirs: impl rand_distr::Distribution<T>,
) -> Outcome {
    /// The outputs stay in the second-level cache.
    const LEN: usize = 1 << 15;
    let (q, mut small) = (Queue::open("native")?, SmallRng::seed_from_u64(1));
    q.set_threads(1)?;
    let [mut a, mut b, mut c] = [(); 3].map(|()| vec![T::default(); LEN]);
    let mut mkl = Queue::open("mkl").ok().and_then(|q| {
        let mut engine = VendorEngine::new(&q, Algorithm::Philox4x32, 1).ok()?;
        rng::fill(&q, &mut engine, &ours, &mut c).ok().map(|()| (q, engine))
    });
    let has_mkl = mkl.is_some();
    let [time, rand, vsl] = race(
        501,
        [
            &mut || Ok(rng::fill(&q, &mut engine, &ours, black_box(&mut a))?),
            &mut || {
                black_box(&mut b).iter_mut().for_each(|value| *value = small.sample(&theirs));
                Ok(())
            },
            &mut || {
                Ok(mkl
                    .as_mut()
                    .map_or(Ok(()), |(q, engine)| rng::fill(q, engine, &ours, &mut c))?)
            },
        ],
    )?;
    report(name, LEN, time, &[("rand", rand), ("VSL", vsl)][..1 + usize::from(has_mkl)]);
    Ok(())
}

fn cpu() -> Outcome {
    use rand_distr::{Exp1, StandardNormal, StandardUniform};
    let philox = || rng::Philox4x32::new(1);
    on_cpu::<f32>("uniform f32", philox(), rng::Uniform::new(0.0, 1.0)?, StandardUniform)?;
    on_cpu::<f64>("uniform f64", philox(), rng::Uniform::new(0.0, 1.0)?, StandardUniform)?;
    on_cpu::<f32>("normal f32", philox(), rng::Normal::new(0.0, 1.0)?, StandardNormal)?;
    on_cpu::<f64>("normal f64", philox(), rng::Normal::new(0.0, 1.0)?, StandardNormal)?;
    on_cpu::<f64>(
        "lognormal f64",
        philox(),
        rng::LogNormal::new(0.0, 1.0)?,
        rand_distr::LogNormal::new(0.0, 1.0)?,
    )?;
    on_cpu::<f64>("exponential f64", philox(), rng::Exponential::new(1.0)?, Exp1)?;
    on_cpu::<f64>(
        "gamma f64",
        philox(),
        rng::Gamma::new(2.5, 1.0)?,
        rand_distr::Gamma::new(2.5, 1.0)?,
    )?;
    on_cpu::<f32>(
        "uniform f32, MRG32k3a",
        rng::Mrg32k3a::new(1),
        rng::Uniform::new(0.0, 1.0)?,
        StandardUniform,
    )?;

    let (all, one, normal) =
        (Queue::open("native")?, Queue::open("native")?, rng::Normal::new(0.0, 1.0)?);
    one.set_threads(1)?;
    let [mut a, mut b] = [(); 2].map(|()| vec![0.0_f64; 1 << 24]);
    let [many, single] = race(
        11,
        [&mut || Ok(rng::fill(&all, &mut philox(), &normal, &mut a)?), &mut || {
            Ok(rng::fill(&one, &mut philox(), &normal, &mut b)?)
        }],
    )?;
    report(
        &format!("normal f64, {} threads", all.threads()),
        a.len(),
        many,
        &[("one thread", single)],
    );
    Ok(())
}

type Handle = *mut c_void;

functions! {
    struct Curand {
        curandCreateGenerator(*mut Handle, i32) -> i32;
        curandSetStream(Handle, Handle) -> i32;
        curandGenerateUniform(Handle, *mut f32, usize) -> i32;
        curandGenerateUniformDouble(Handle, *mut f64, usize) -> i32;
        curandGenerateNormal(Handle, *mut f32, usize, f32, f32) -> i32;
        curandGenerateNormalDouble(Handle, *mut f64, usize, f64, f64) -> i32;
    }
}

fn on_gpu<T: Element>(
    q: &Queue,
    name: &str,
    mut engine: impl Engine,
    ours: impl Distribution<T>,
    theirs: impl Fn(*mut T, usize) -> i32,
) -> Outcome {
    const LEN: usize = 1 << 29;
    let (mut a, mut b) = (Vector::zeros(q, LEN)?, Vector::zeros(q, LEN)?);
    let [time, peer] = race(
        31,
        [
            &mut || Ok(rng::fill(q, &mut engine, &ours, &mut a).and_then(|()| q.sync())?),
            &mut || check(theirs(b.as_mut_ptr(), LEN)).and_then(|()| Ok(q.sync()?)),
        ],
    )?;
    report(name, LEN, time, &[("cuRAND", peer)]);
    Ok(())
}

fn cuda() -> Outcome {
    const PHILOX: i32 = 161;
    const MRG: i32 = 121;
    let q = &Queue::open("cuda")?;
    println!("{}", q.device());
    let library = q.device().libraries.iter().find(|library| library.name == "cuRAND");
    let api = Curand::load(&Library::open(&library.ok_or("no cuRAND")?.path, Binding::Local)?)?;
    let ours = || rng::Philox4x32::new(1);
    // SAFETY: the queue has made its context current on this thread, and outlives the generators'
    // use. Each call gets device memory with room for its values.
    unsafe {
        let [mut philox, mut mrg] = [std::ptr::null_mut(); 2];
        for (generator, code) in [(&mut philox, PHILOX), (&mut mrg, MRG)] {
            check((api.curandCreateGenerator)(generator, code))?;
            check((api.curandSetStream)(*generator, q.raw_stream().ok_or("no stream")?))?;
        }
        on_gpu::<f32>(q, "uniform f32", ours(), rng::Uniform::new(0.0, 1.0)?, |out, len| {
            (api.curandGenerateUniform)(philox, out, len)
        })?;
        on_gpu::<f64>(q, "uniform f64", ours(), rng::Uniform::new(0.0, 1.0)?, |out, len| {
            (api.curandGenerateUniformDouble)(philox, out, len)
        })?;
        on_gpu::<f32>(q, "normal f32", ours(), rng::Normal::new(0.0, 1.0)?, |out, len| {
            (api.curandGenerateNormal)(philox, out, len, 0.0, 1.0)
        })?;
        on_gpu::<f64>(q, "normal f64", ours(), rng::Normal::new(0.0, 1.0)?, |out, len| {
            (api.curandGenerateNormalDouble)(philox, out, len, 0.0, 1.0)
        })?;
        on_gpu::<f32>(
            q,
            "uniform f32, MRG32k3a",
            rng::Mrg32k3a::new(1),
            rng::Uniform::new(0.0, 1.0)?,
            |out, len| (api.curandGenerateUniform)(mrg, out, len),
        )
    }
}

fn main() -> Outcome {
    match std::env::args().nth(1).as_deref() {
        Some("cpu") => cpu(),
        Some("cuda") => cuda(),
        _ => Err("usage: random cpu | cuda".into()),
    }
}
