//! The host's side of `spectra.cu`, `eigen.cu` and `svd.cu`.

use super::teams::{Demand, MOST_BYTES, THREADS, Teams};
use super::tiles::{Place, Stack, Tiling};
use super::{all_near, one_matrix, proof, two_samples, whole_number};
use crate::proof::on_device;
use crate::{Family, Launcher, Module, Scratch};
use mathmux_api::calls::raw::{Gesvd, Heevd};
use mathmux_api::factors::Vectors;
use mathmux_api::{Diag, Element, RawOperand, RawView, Result, Scalar, Uplo, for_types};

/// The most rows of an SVD. Vendors have no accurate batched routine beyond order 32, so even a
/// block that works outside its shared memory is far ahead of a call for each matrix.
pub(super) const LARGEST_SVD: usize = THREADS;

macro_rules! source {
    ($last:literal) => {
        concat!(
            include_str!("tiles.cu"),
            include_str!("teams.cu"),
            include_str!("reflectors.cu"),
            include_str!("spectra.cu"),
            include_str!($last)
        )
    };
}

pub(crate) static EIGEN: Family = Family {
    name: "eigen",
    shared_bytes: super::tiles::MOST_SHARED_BYTES,
    source: source!("eigen.cu"),
    definitions: |_, _| String::new(),
    samples: two_samples,
    prove: |stream, module| proof!(stream, module, prove_eigen),
};

pub(crate) static SVD: Family = Family {
    name: "svd",
    shared_bytes: super::tiles::MOST_SHARED_BYTES,
    source: source!("svd.cu"),
    definitions: |_, _| String::new(),
    samples: two_samples,
    prove: |stream, module| proof!(stream, module, prove_svd),
};

/// `Eigenproblems` or `Decompositions` in the kernels.
#[repr(C)]
struct Problems<T: Scalar, const STACKS: usize> {
    stacks: [Stack; STACKS],
    values: *mut T::Real,
    info: *mut i32,
    teams: Teams,
}

/// The bytes of the kernels' `Workspace` for a band of order `n` with vectors on so many sides.
fn workspace_bytes<T: Scalar>(n: usize, sides: usize) -> usize {
    ((n + 1) | 1) * (2 * sides + 2) * size_of::<T::Real>() + size_of::<[i32; 2]>()
}

/// The first element of shared memory after a tile's workspace.
fn after_workspace<T>(tiling: Tiling, workspace_bytes: usize) -> usize {
    tiling.room(workspace_bytes).div_ceil(size_of::<T>())
}

pub(super) unsafe fn heevd<T: Scalar>(
    stream: &dyn Launcher,
    module: &Module,
    &Heevd { uplo, vectors, a, w, info }: &Heevd<T>,
) -> Result<()> {
    let n = a.rows();
    let (across, workspace) = (n | 1, workspace_bytes::<T>(n, 1));
    let pitch = (across * (n + 1)) | 1;
    let bytes = workspace + pitch * size_of::<T>();
    let (tiling, teams) = Demand { bytes, rows: n, cols: n, widest_step: n }.share(a.count());
    let start = after_workspace::<T>(tiling, workspace);
    let stack_at = |start| Stack::new(&a, Place { start, down: 1, across, pitch }, tiling);
    let stacks = [
        stack_at(start + across).triangle(uplo, Diag::NonUnit),
        if vectors { stack_at(start) } else { Stack::default() },
    ];
    let arguments = Problems::<T, 2> { stacks, values: w.ptr(), info: info.ptr(), teams };
    let shared_bytes = (start + tiling.room(pitch)) * size_of::<T>();
    // SAFETY: the call is valid, and the workspace and the places lie within that room.
    unsafe { tiling.launch((stream, module), c"small_heevd", shared_bytes, arguments) }
}

pub(super) unsafe fn gesvd<T: Scalar>(
    stream: &dyn Launcher,
    module: &Module,
    call: &Gesvd<T>,
) -> Result<()> {
    // SAFETY: the call is valid.
    unsafe { decompose(stream, module, call, MOST_BYTES) }
}

/// Works in shared memory if a matrix needs no more than `most_bytes` there, and otherwise in place.
///
/// # Safety
/// The call is valid, and has at most [`LARGEST_SVD`] rows.
unsafe fn decompose<T: Scalar>(
    stream: &dyn Launcher,
    module: &Module,
    &Gesvd { vectors, a, s, u, vh, info }: &Gesvd<T>,
    most_bytes: usize,
) -> Result<()> {
    let (rows, cols, has_vectors) = (a.rows(), a.cols(), vectors != Vectors::None);
    let workspace = workspace_bytes::<T>(cols, 2);
    let mut in_u = Place::by_columns(if has_vectors { &u } else { &a }, true);
    let mut in_vh = Place::by_columns(&vh, true).transposed();
    let elements = in_u.pitch + if has_vectors { in_vh.pitch } else { 0 };
    let bytes = workspace + elements * size_of::<T>();
    let (name, bytes, elements) = match bytes <= most_bytes {
        true => (c"small_gesvd", bytes, elements),
        // Asking for all of it gives each matrix a block of its own.
        false => (c"small_gesvd_in_place", MOST_BYTES, 0),
    };
    let (tiling, teams) = Demand { bytes, rows, cols, widest_step: rows + cols }.share(a.count());
    in_u.start = after_workspace::<T>(tiling, workspace);
    in_vh.start = in_u.start + tiling.room(in_u.pitch);
    let factor = |view: &RawView, place| match has_vectors {
        true => Stack::new(view, place, tiling),
        false => Stack::default(),
    };
    let stacks = [Stack::new(&a, in_u, tiling), factor(&u, in_u), factor(&vh, in_vh)];
    let arguments = Problems::<T, 3> { stacks, values: s.ptr(), info: info.ptr(), teams };
    let shared_bytes = (in_u.start + tiling.room(elements)) * size_of::<T>();
    // SAFETY: the call is valid, and the workspace and any places in use lie within that room.
    unsafe { tiling.launch((stream, module), name, shared_bytes, arguments) }
}

/// Lets `kernel` work on three copies of the identity plus a matrix of ones, of order 3. Its values
/// are 1, 1 and 4, and the vector of 4 is constant. Gives the matrices and the values.
fn solve_sample<T: Scalar>(
    stream: &dyn Launcher,
    kernel: impl Fn([RawOperand<T>; 3], RawOperand<T::Real>, RawOperand<i32>) -> Result<()>,
) -> Result<(Vec<T>, Vec<T::Real>)> {
    let sample = [2, 1, 1, 1, 2, 1, 1, 1, 2].map(whole_number::<T>).repeat(3);
    let (_memory, info) = Scratch::matrices(stream, [1; 3])?;
    let mut values = Vec::new();
    let matrices = on_device(stream, sample, |all| {
        let matrices = [0, 9, 18].map(|first| one_matrix(all.narrowed(0, first, 9), 3, 3));
        values = on_device(stream, vec![whole_number(0); 3], |values| {
            kernel(matrices, RawOperand::new(values), info)
        })?;
        Ok(())
    })?;
    Ok((matrices, values))
}

fn is_constant_unit_vector<T: Scalar>(elements: [T; 3]) -> bool {
    all_near(&elements, &[(1.0_f64 / 3.0).sqrt(); 3])
}

fn prove_eigen<T: Scalar>(stream: &dyn Launcher, module: &Module) -> Result<bool> {
    let (a, values) = solve_sample::<T>(stream, |[a, ..], w, info| {
        // SAFETY: the operands are on the device, and fit together.
        unsafe { heevd(stream, module, &Heevd { uplo: Uplo::Lower, vectors: true, a, w, info }) }
    })?;
    Ok(all_near(&values, &[1.0, 1.0, 4.0]) && is_constant_unit_vector([a[6], a[7], a[8]]))
}

fn prove_svd<T: Scalar>(stream: &dyn Launcher, module: &Module) -> Result<bool> {
    let mut is_right = true;
    for most_bytes in [MOST_BYTES, 0] {
        let (all, values) = solve_sample::<T>(stream, |[a, u, vh], s, info| {
            let call = Gesvd { vectors: Vectors::Thin, a, s, u, vh, info };
            // SAFETY: the operands are on the device, and fit together.
            unsafe { decompose(stream, module, &call, most_bytes) }
        })?;
        let (u, vh) = all[9..].split_at(9);
        is_right &= all_near(&values, &[4.0, 1.0, 1.0])
            && is_constant_unit_vector([u[0], u[1], u[2]])
            && is_constant_unit_vector([vh[0], vh[3], vh[6]]);
    }
    Ok(is_right)
}
