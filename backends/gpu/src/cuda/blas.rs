//! cuBLAS.

use crate::blas::handle::Scalars;
use crate::status::{Codes, Status};
use crate::vendor::{Blas, renamed};
use mathmux_loader::{Flags, Renamed, Symbols, functions};
use std::ffi::c_int;

pub(super) const BLAS: Blas = Blas {
    codes: Codes {
        library: "cuBLAS",
        out_of_memory: 3,
        harmless: &[],
        meanings: &[
            (1, "CUBLAS_STATUS_NOT_INITIALIZED"),
            (7, "CUBLAS_STATUS_INVALID_VALUE"),
            (8, "CUBLAS_STATUS_ARCH_MISMATCH"),
            (11, "CUBLAS_STATUS_MAPPING_ERROR"),
            (13, "CUBLAS_STATUS_EXECUTION_FAILED"),
            (14, "CUBLAS_STATUS_INTERNAL_ERROR"),
            (15, "CUBLAS_STATUS_NOT_SUPPORTED"),
        ],
    },
    flags: Flags { op: [0, 1, 2], uplo: [0, 1], side: [0, 1], diag: [0, 1] },
    version: |symbols| version(symbols, "cublas"),
    handle_symbol: |name| renamed(HANDLE_NAMES, name),
    routine_symbol,
    batch_symbol: |name| format!("cublas{}StridedBatched", capitalized(name)),
    bind_own: super::batches::bind,
    largest_batch: usize::MAX,
    mode: DEFAULT_MATH | FULL_PRECISION_SUMS,
    tf32_mode: TF32_MATH | FULL_PRECISION_SUMS,
    check: |_, _| Ok(None),
};

const HANDLE_NAMES: &[(&str, &str)] = &[
    ("create", "cublasCreate_v2"),
    ("destroy", "cublasDestroy_v2"),
    ("set_stream", "cublasSetStream_v2"),
    ("set_pointer_mode", "cublasSetPointerMode_v2"),
    ("set_mode", "cublasSetMathMode"),
];

const DEFAULT_MATH: c_int = 0;
const TF32_MATH: c_int = 3;
/// Without this, partial sums of an `f16` product may be kept in `f16`.
const FULL_PRECISION_SUMS: c_int = 16;

fn capitalized(name: &str) -> String {
    name[..1].to_uppercase() + &name[1..]
}

/// `cublasDgemm_v2` for `dgemm`. Without `_v2`, a standard routine's name is that of an older
/// function with other arguments.
fn routine_symbol(_: &dyn Symbols, name: &str) -> String {
    let is_extension = name.ends_with("geam") || name.ends_with("dgmm");
    format!("cublas{}{}", capitalized(name), if is_extension { "" } else { "_v2" })
}

functions! {
    struct Properties {
        GetProperty(c_int, *mut c_int) -> Status;
    }
}

/// The properties that make up a version.
const VERSION_PARTS: [c_int; 3] = [0, 1, 2];

/// The version of the library whose functions start with `prefix`.
pub(super) fn version(symbols: &dyn Symbols, prefix: &str) -> Option<String> {
    let api = Properties::load(&Renamed(symbols, |name: &str| format!("{prefix}{name}"))).ok()?;
    let parts = VERSION_PARTS.map(|property| {
        let mut part = 0;
        // SAFETY: the call only writes the integer.
        (unsafe { (api.GetProperty)(property, &mut part) } == 0).then(|| part.to_string())
    });
    Some(parts.into_iter().collect::<Option<Vec<_>>>()?.join("."))
}

pub(super) fn constants() -> Vec<(&'static str, i64)> {
    let Flags { op, uplo, side, diag } = BLAS.flags;
    let named = [
        ("CUBLAS_OP_N", op[0]),
        ("CUBLAS_OP_T", op[1]),
        ("CUBLAS_OP_C", op[2]),
        ("CUBLAS_FILL_MODE_LOWER", uplo[0]),
        ("CUBLAS_FILL_MODE_UPPER", uplo[1]),
        ("CUBLAS_SIDE_LEFT", side[0]),
        ("CUBLAS_SIDE_RIGHT", side[1]),
        ("CUBLAS_DIAG_NON_UNIT", diag[0]),
        ("CUBLAS_DIAG_UNIT", diag[1]),
        ("CUBLAS_POINTER_MODE_HOST", Scalars::OnHost as c_int),
        ("CUBLAS_POINTER_MODE_DEVICE", Scalars::OnDevice as c_int),
        ("CUBLAS_DEFAULT_MATH", DEFAULT_MATH),
        ("CUBLAS_TF32_TENSOR_OP_MATH", TF32_MATH),
        ("CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION", FULL_PRECISION_SUMS),
        ("CUBLAS_STATUS_ALLOC_FAILED", BLAS.codes.out_of_memory),
        ("MAJOR_VERSION", VERSION_PARTS[0]),
        ("MINOR_VERSION", VERSION_PARTS[1]),
        ("PATCH_LEVEL", VERSION_PARTS[2]),
    ];
    BLAS.codes.constants(&named)
}
