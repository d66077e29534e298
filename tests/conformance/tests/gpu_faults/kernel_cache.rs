//! The cache of compiled kernels, which other processes may damage or fill.

use super::*;

fn cached_files() -> Vec<PathBuf> {
    folder().join("cache").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// Runs the program in another process on this test's installation and cache.
fn run_elsewhere(helper: &str) {
    run_child(helper, &|_| vec![var("MATHMUX_TEST_FOLDER", folder())]).unwrap();
}

pub(super) fn kernel_cache() -> Vec<Test> {
    vec![
        simulated("a_corrupt_kernel_cache", unchanged, |_| {
            run_elsewhere("compiles");
            run_elsewhere("finds the cache warm");
            for damage in
                [|bytes: &mut Vec<u8>| bytes.truncate(5), |bytes: &mut Vec<u8>| bytes[900] ^= 1]
            {
                for file in cached_files() {
                    let mut bytes = std::fs::read(&file).unwrap();
                    damage(&mut bytes);
                    std::fs::write(file, bytes).unwrap();
                }
                run_elsewhere("compiles");
            }
            run_elsewhere("finds the cache warm");
        }),
        simulated(
            "an_unwritable_kernel_cache",
            |folder| vec![var("MATHMUX_CACHE_DIR", folder.join("libamdhip64.so.6/cache"))],
            |_| {
                run_elsewhere("compiles");
                run_elsewhere("compiles");
            },
        ),
        simulated("expressions_share_kernels_and_give_them_back", unchanged, expressions),
        simulated("processes_fill_the_kernel_cache_at_once", unchanged, |_| {
            std::thread::scope(|scope| {
                (0..3).for_each(|_| drop(scope.spawn(|| run_elsewhere("runs"))))
            });
            assert_eq!(cached_files().len(), 7);
            run_elsewhere("finds the cache warm");
        }),
    ]
}

/// Numbers compile nothing new, and a long series of structures is unloaded behind itself, also while its
/// launches are pending.
fn expressions(sim: Control) {
    use mathmux::elementwise::{Expression, InPlace, eval};
    let (q, other) = (rocm(), rocm());
    let (mut x, mut pending) =
        (Vector::full(&q, 2, 1_i32).unwrap(), Vector::full(&other, 2, 1_i32).unwrap());
    eval(&q, InPlace * 2 + 1, &mut x).unwrap();
    let compiled = sim.compilations();
    (0..5).for_each(|n| eval(&q, InPlace * n + 7, &mut x).unwrap());
    assert_eq!((sim.compilations(), x.get(0).unwrap()), (compiled, 455));

    eval(&other, InPlace - 3, &mut pending).unwrap();
    macro_rules! through {
        ($($T:ty),*) => { through!(@ [$($T),*] $($T),*) };
        (@ $all:tt $($T:ty),*) => { $(through!(@each $T $all);)* };
        (@each $T:ty [$($U:ty),*]) => {$(
            let converted = InPlace.cast::<$T>().cast::<$U>().cast::<i32>();
            eval(&q, converted, &mut x).unwrap();
            eval(&q, converted.minimum(9), &mut x).unwrap();
        )*};
    }
    through!(f32, f64, mathmux::c32, mathmux::c64, i8, i16, mathmux::f16, i64, u8, u16, u32, u64);
    assert!(sim.compilations() - compiled - sim.unloads() <= 256 && sim.unloads() > 0);
    assert_eq!([x.get(1).unwrap(), pending.get(1).unwrap()], [9, -2]);
}
