//! rocBLAS.

use crate::blas::handle::Scalars;
use crate::status::{Codes, Status};
use crate::vendor::{Blas, renamed};
use mathmux_loader::{Flags, Renamed, Signature, Symbols, functions, text};
use std::ffi::{c_char, c_int};
use std::path::{Path, PathBuf};

pub(super) const BLAS: Blas = Blas {
    codes: Codes {
        library: "rocBLAS",
        out_of_memory: 5,
        harmless: &[7],
        meanings: &[
            (1, "rocblas_status_invalid_handle"),
            (2, "rocblas_status_not_implemented"),
            (3, "rocblas_status_invalid_pointer"),
            (4, "rocblas_status_invalid_size"),
            (6, "rocblas_status_internal_error"),
            (11, "rocblas_status_invalid_value"),
        ],
    },
    flags: Flags { op: [111, 112, 113], uplo: [122, 121], side: [141, 142], diag: [131, 132] },
    version: |symbols| version(symbols, "rocblas"),
    handle_symbol: |name| renamed(HANDLE_NAMES, name),
    routine_symbol,
    batch_symbol: |name| format!("rocblas_{name}_strided_batched"),
    bind_own: super::batches::bind,
    // The batch lies along an axis of the grid, and a launch that is too long fails unnoticed.
    largest_batch: 65_535,
    // Atomics, on by default before rocBLAS 5, make sums differ from run to run.
    mode: 0,
    tf32_mode: 0,
    check: has_kernels_for,
};

const HANDLE_NAMES: &[(&str, &str)] = &[
    ("create", "rocblas_create_handle"),
    ("destroy", "rocblas_destroy_handle"),
    ("set_stream", "rocblas_set_stream"),
    ("set_pointer_mode", "rocblas_set_pointer_mode"),
    ("set_mode", "rocblas_set_atomics_mode"),
];

/// `rocblas_dgemm` for `dgemm`. ROCm 5 has an older `trmm` under the plain name, and the one with a
/// separate output under another.
fn routine_symbol(library: &dyn Symbols, name: &str) -> String {
    let is_renamed = name.ends_with("trmm")
        && library.address("rocblas_dtrmm_outofplace", Signature::UNUSED).is_some();
    format!("rocblas_{name}{}", if is_renamed { "_outofplace" } else { "" })
}

functions! {
    struct Properties {
        get_version_string(*mut c_char, usize) -> Status;
    }
}

/// The version of the library whose functions start with `prefix`.
pub(super) fn version(symbols: &dyn Symbols, prefix: &str) -> Option<String> {
    let api = Properties::load(&Renamed(symbols, |name: &str| format!("{prefix}_{name}"))).ok()?;
    let mut buffer = [0; 256];
    // SAFETY: the last byte is not offered, so the buffer stays a C string.
    unsafe {
        let status = (api.get_version_string)(buffer.as_mut_ptr(), buffer.len() - 1);
        text(buffer.as_ptr()).filter(|_| status == 0)
    }
}

/// rocBLAS aborts the process at the first gemm on a GPU that it has no kernel files for.
fn has_kernels_for(library: &Path, architecture: &str) -> Result<Option<String>, String> {
    let target = architecture.split(':').next().unwrap_or_default();
    let Some(folder) = kernel_folder(library) else {
        return Ok(Some(format!(
            "rocBLAS's kernel files were not found; if it has none for {target}, it will abort"
        )));
    };
    let is_for_target = |path: PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        name.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| word == target)
    };
    match entries(&folder).any(is_for_target) {
        true => Ok(None),
        false => Err(format!("it has no kernels for {target} in {}", folder.display())),
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The folder in which rocBLAS will look. Debian puts a version into its path.
fn kernel_folder(library: &Path) -> Option<PathBuf> {
    if let Some(folder) = std::env::var_os("ROCBLAS_TENSILE_LIBPATH") {
        return Some(folder.into());
    }
    let own = library.with_file_name("rocblas");
    let parents = [library.parent()?.to_owned(), own.clone()].into_iter().chain(entries(&own));
    parents.map(|parent| parent.join("library")).find(|folder| folder.is_dir())
}

pub(super) fn constants() -> Vec<(&'static str, i64)> {
    let Flags { op, uplo, side, diag } = BLAS.flags;
    BLAS.codes.constants(&[
        ("rocblas_operation_none", op[0]),
        ("rocblas_operation_transpose", op[1]),
        ("rocblas_operation_conjugate_transpose", op[2]),
        ("rocblas_fill_lower", uplo[0]),
        ("rocblas_fill_upper", uplo[1]),
        ("rocblas_side_left", side[0]),
        ("rocblas_side_right", side[1]),
        ("rocblas_diagonal_non_unit", diag[0]),
        ("rocblas_diagonal_unit", diag[1]),
        ("rocblas_pointer_mode_host", Scalars::OnHost as c_int),
        ("rocblas_pointer_mode_device", Scalars::OnDevice as c_int),
        ("rocblas_atomics_not_allowed", BLAS.mode),
        ("rocblas_status_memory_error", BLAS.codes.out_of_memory),
        ("rocblas_status_perf_degraded", BLAS.codes.harmless[0]),
    ])
}
