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
        simulated("processes_fill_the_kernel_cache_at_once", unchanged, |_| {
            std::thread::scope(|scope| {
                (0..3).for_each(|_| drop(scope.spawn(|| run_elsewhere("runs"))))
            });
            assert_eq!(cached_files().len(), 6);
            run_elsewhere("finds the cache warm");
        }),
    ]
}
