//! Other crates' arrays and device memory as views, and ours as theirs.

#[cfg(any(feature = "faer_0_24", feature = "nalgebra_0_35", feature = "ndarray_0_17"))]
mod arrays;
#[cfg(feature = "cudarc")]
pub mod cudarc;
#[cfg(feature = "faer_0_24")]
mod faer;
#[cfg(feature = "nalgebra_0_35")]
mod nalgebra;
#[cfg(feature = "ndarray_0_17")]
mod ndarray;
#[cfg(all(
    feature = "sparse",
    any(feature = "faer_0_24", feature = "nalgebra_sparse_0_12", feature = "sprs_0_11")
))]
mod sparse;
