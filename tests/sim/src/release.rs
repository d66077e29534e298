//! The release of ROCm that is simulated, and the faults that depend on it.

use crate::dense::Dense;

/// Major and minor.
type Release = [u32; 2];

/// Each release, with the versions of its rocBLAS and its rocSOLVER.
const RELEASES: [(Release, &str, &str); 7] = [
    ([5, 5], "2.47.0", "3.21.0"),
    ([6, 1], "4.1.0", "3.25.0"),
    ([6, 4], "4.4.1", "3.28.2"),
    ([7, 2], "5.2.0", "3.32.0"),
    ([7, 12], "5.3.0", "3.33.0"),
    ([7, 13], "5.4.0", "3.34.0"),
    ([7, 14], "5.5.0", "3.35.0"),
];

/// The release that `MATHMUX_SIM_ROCM` names, with its libraries' versions.
pub fn current() -> (Release, &'static str, &'static str) {
    let name = std::env::var("MATHMUX_SIM_ROCM").unwrap_or("6.4".into());
    let is_named = |([major, minor], ..): &(Release, _, _)| format!("{major}.{minor}") == name;
    RELEASES.into_iter().find(is_named).expect("the simulator knows the release")
}

/// Whether a failure stays the thread's last error after later calls have succeeded.
pub fn keeps_last_error() -> bool {
    current().0 >= [7, 0]
}

/// A routine's result. Where its kernel lacks a barrier, the race is always lost, and `info` does
/// not show it. The releases are those of rocSOLVER's changelog.
pub fn after_races(routine: &str, result: Dense) -> Dense {
    let releases = match routine {
        "potrf" => [6, 2]..[7, 13],
        "getrf" => [0, 0]..[7, 12],
        "sytrf" => [0, 0]..[7, 13],
        "getri" | "trtri" => [0, 0]..[7, 14],
        _ => unreachable!("{routine} has no known race"),
    };
    if releases.contains(&current().0) && result.rows > 1 { spoiled(result) } else { result }
}

/// The result with a first column that is scaled wrongly.
pub fn spoiled(mut result: Dense) -> Dense {
    result.values[..result.rows].iter_mut().for_each(|value| *value *= 1.25);
    result
}
