//! mathmux-distributed beside the ScaLAPACK that it runs on, called directly: `mpirun -n 2 distributed ORDER`.
//!
//! The direct calls get their workspace ahead, and a copy of what they overwrite within their time.

use mathmux::{Queue, Uplo, rng};
use mathmux_distributed::{DistMatrix, Grid, blas, linalg};
use mathmux_loader::{Binding, Library};
use mathmux_peers::{Outcome, median};
use std::ffi::c_void;
use std::time::Instant;

type Argument = *const c_void;

fn at<T: ?Sized>(value: &T) -> Argument {
    (value as *const T).cast()
}

fn out<T>(values: &mut [T]) -> Argument {
    values.as_mut_ptr().cast()
}

/// Calls a Fortran routine. The arguments that are left over serve as the lengths of its letters.
fn call(library: &Library, name: &str, parts: &[&[Argument]]) {
    let mut all = parts.concat();
    all.resize(24, std::ptr::without_provenance(1));
    let address = library.symbol(name).expect("ScaLAPACK has it");
    macro_rules! with {
        ($($index:literal)*) => { std::mem::transmute::<usize, extern "C" fn($(with!(@ $index)),*)>(address)($(all[$index]),*) };
        (@ $index:literal) => { Argument };
    }
    // SAFETY: each caller gives the routine's arguments, and C lets it pass more.
    unsafe { with!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23) }
}

fn main() -> Outcome {
    let order: usize = std::env::args().nth(1).ok_or("usage: distributed ORDER")?.parse()?;
    let (q, grid) = (Queue::open("native")?, Grid::world()?);
    let library = &Library::open(&grid.installation().path, Binding::Local)?;
    let mut context = [0];
    call(library, "blacs_get_", &[&[at(&-1), at(&0), out(&mut context)]]);
    call(
        library,
        "blacs_gridinit_",
        &[&[out(&mut context), at(b"R"), at(&(grid.rows() as i32)), at(&(grid.cols() as i32))]],
    );

    let (mut a, mut c, b) = (
        DistMatrix::<f64>::zeros(&grid, order, order)?,
        DistMatrix::zeros(&grid, order, order)?,
        DistMatrix::from_fn(&grid, order, 1, |_, _| 1.0)?,
    );
    a.fill(&q, &mut rng::Philox4x32::new(1), &rng::Normal::new(0.0, 1.0)?)?;
    blas::gemm(1.0, a.t(), &a, 0.0, &mut c)?;
    let definite = c.try_clone()?;

    let (n, block, stride) = (order as i32, grid.block() as i32, a.local().rows().max(1) as i32);
    let [square, column] = [n, 1].map(|cols| [1, context[0], n, cols, block, block, 0, 0, stride]);
    let copy = |matrix: &DistMatrix<f64>| matrix.local().as_slice().unwrap_or_default().to_vec();
    let (given, mut result) = (copy(&a), copy(&a));
    let (mut work, mut integers, mut values, mut info) = (
        vec![0.0; 4 * given.len() + 400 * order],
        vec![0_i32; 8 * order + 1000],
        vec![0.0; order],
        [0],
    );
    let (work_len, integers_len) = (work.len() as i32, integers.len() as i32);
    let matrix = |share: Argument, descriptor: &[i32; 9]| [share, at(&1), at(&1), at(descriptor)];
    let (given, result) = (&matrix(at(&given[..]), &square), &matrix(out(&mut result), &square));
    let (work, integers, info) =
        (&[out(&mut work), at(&work_len)], out(&mut integers), &[out(&mut info)]);

    for name in ["gemm", "solve", "Cholesky", "Qr", "eigh"] {
        let mut ours = || match name {
            "gemm" => blas::gemm(1.0, &a, &a, 0.0, &mut c),
            "solve" => linalg::solve(&a, &b).map(drop),
            "Cholesky" => linalg::Cholesky::new(Uplo::Lower, &definite)?.solve(&b).map(drop),
            "Qr" => linalg::Qr::new(&a).map(drop),
            _ => linalg::eigh(Uplo::Lower, &a).map(drop),
        };
        let mut direct = || {
            let (n, one) = (at(&n), at(&1));
            if name == "gemm" {
                return call(
                    library,
                    "pdgemm_",
                    &[&[at(b"N"), at(b"N"), n, n, n, at(&1.0)], given, given, &[at(&0.0)], result],
                );
            }
            let (mut a, mut b) =
                (copy(if name == "Cholesky" { &definite } else { &a }), vec![1.0; order]);
            let (a, b) = (&matrix(out(&mut a), &square), &matrix(out(&mut b), &column));
            match name {
                "solve" => call(library, "pdgesv_", &[&[n, one], a, &[integers], b, info]),
                "Cholesky" => call(library, "pdposv_", &[&[at(b"L"), n, one], a, b, info]),
                "Qr" => call(library, "pdgeqrf_", &[&[n, n], a, &[out(&mut values)], work, info]),
                _ => call(
                    library,
                    "pdsyevd_",
                    &[
                        &[at(b"V"), at(b"L"), n],
                        a,
                        &[out(&mut values)],
                        result,
                        work,
                        &[integers, at(&integers_len)],
                        info,
                    ],
                ),
            }
        };
        let mut seconds = [Vec::new(), Vec::new()];
        for side in [0, 1].repeat(5) {
            let start = Instant::now();
            match side {
                0 => ours()?,
                _ => direct(),
            }
            grid.agree(Ok(()))?;
            seconds[side].push(start.elapsed().as_secs_f64());
        }
        let [ours, direct] = seconds.map(median);
        if grid.rank() == 0 {
            println!("{name:<9} {ours:7.3} s, directly {direct:7.3} s: {:.2}×", direct / ours);
        }
    }
    Ok(())
}
