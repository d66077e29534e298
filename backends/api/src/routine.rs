//! The list of routines, with the public functions that run each and the types that it takes.

use crate::{ElementType, Types};
use std::fmt::{self, Display};

/// A family of routines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Domain {
    /// Copies and fills.
    Memory,
    /// The `blas` module.
    Blas,
    /// The `lapack` module.
    Lapack,
    /// The `linalg` module.
    Linalg,
    /// The `elementwise` module.
    Elementwise,
    /// The `rng` module.
    Rng,
    /// The `fft` module, of the feature of that name.
    Fft,
    /// The `sparse` module, of the feature of that name.
    Sparse,
}

impl Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Domain::Memory => "memory",
            Domain::Blas => "blas",
            Domain::Lapack => "lapack",
            Domain::Linalg => "linalg",
            Domain::Elementwise => "elementwise",
            Domain::Rng => "rng",
            Domain::Fft => "fft",
            Domain::Sparse => "sparse",
        })
    }
}

macro_rules! types {
    ($($ty:ident $(-> $output:ident)?),*) => {
        &[$(Types::new(ElementType::$ty, [$(ElementType::$output,)? ElementType::$ty][0])),*]
    };
}

const SINGLE: &[Types] = types![F32];
const INDICES: &[Types] = types![I32];
const REALS: &[Types] = types![F32, F64];
const COMPLEXES: &[Types] = types![C32, C64];
const MIXED: &[Types] = types![F16, F16 -> F32, Bf16 -> F32, I8 -> I32, I8 -> F32];
const BYTES: &[Types] = types![I8 -> I32, U8 -> I32];
const CONVERSIONS: &[Types] = &{
    const COUNT: usize = ElementType::ALL.len();
    let (mut pairs, mut at) = ([ELEMENTS[0]; COUNT * COUNT], 0);
    while at < pairs.len() {
        pairs[at] = Types::new(ElementType::ALL[at / COUNT], ElementType::ALL[at % COUNT]);
        at += 1;
    }
    pairs
};
const SCALARS: &[Types] = types![F32, F64, C32, C64];
const ORDERED: &[Types] = types![F32, F64, I8, I16, I32, I64, U8, U16, U32, U64];
const NUMBERS: &[Types] = types![F32, F64, C32, C64, I8, I16, I32, I64, U8, U16, U32, U64];
const RANDOM: &[Types] = types![F32, F64, C32, C64, I32, I64, U8, U32, U64];
const VENDOR_WORDS: &[Types] = types![F32, F64, U32];
const COUNTS: &[Types] = types![U64];
const ELEMENTS: &[Types] =
    types![F32, F64, C32, C64, F16, Bf16, I8, I16, I32, I64, U8, U16, U32, U64];

/// A row reads: variant, domain, public functions, element types.
macro_rules! routines {
    ($($Name:ident $domain:ident [$($function:literal),*] $types:ident;)*) => {
        /// An operation that a queue can route. Each lists the functions that run it, and one that
        /// lists none is only a step of other routines.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[allow(clippy::empty_docs)]
        pub enum Routine {
            $(#[doc = concat!($("`", $function, "` ",)*)] $Name,)*
        }

        impl Routine {
            const ALL: &'static [Routine] = &[$(Routine::$Name),*];

            /// The names of the functions that run this routine; the usual one comes first.
            pub const fn functions(self) -> &'static [&'static str] {
                match self {
                    $(Routine::$Name => &[$($function),*],)*
                }
            }

            /// The family that it belongs to.
            #[inline]
            pub const fn domain(self) -> Domain {
                match self {
                    $(Routine::$Name => Domain::$domain,)*
                }
            }

            /// The element types that it takes.
            pub const fn types(self) -> &'static [Types] {
                match self {
                    $(Routine::$Name => $types,)*
                }
            }
        }
    };
}

routines! {
    Assign Memory ["copy"] ELEMENTS;
    Full Memory ["full"] ELEMENTS;
    Scale Memory [] SCALARS;
    Combine Memory [] SCALARS;
    Largest Memory [] SCALARS;
    Balance Memory [] SCALARS;
    AbsSums Memory [] SCALARS;
    BlockProducts Memory [] SCALARS;
    Logb Memory [] SCALARS;
    Ldexp Memory [] SCALARS;
    Equilibrate Memory [] SCALARS;
    NormalizeColumns Memory [] SCALARS;
    OneNorms Memory [] SCALARS;
    LuDeterminants Memory [] SCALARS;
    VetCholesky Memory [] SCALARS;
    VetPivots Memory [] INDICES;
    Rescale Memory [] REALS;

    Asum Blas ["asum", "asum_into"] SCALARS;
    Axpy Blas ["axpy"] SCALARS;
    AxpyBatch Blas ["axpy_batch"] SCALARS;
    AxpyGroup Blas ["axpy_group"] SCALARS;
    CopyVector Blas ["copy"] SCALARS;
    CopyBatch Blas ["copy_batch"] SCALARS;
    CopyGroup Blas ["copy_group"] SCALARS;
    Dot Blas ["dot", "dot_into"] SCALARS;
    Dotc Blas ["dotc", "dotc_into"] SCALARS;
    Dsdot Blas ["dsdot", "dsdot_into"] SINGLE;
    Sdsdot Blas ["sdsdot", "sdsdot_into"] SINGLE;
    Iamax Blas ["iamax", "iamax_into"] SCALARS;
    Iamin Blas ["iamin", "iamin_into"] SCALARS;
    Nrm2 Blas ["nrm2", "nrm2_into"] SCALARS;
    Rot Blas ["rot"] SCALARS;
    RotReal Blas ["rot_real"] SCALARS;
    Rotg Blas ["rotg"] SCALARS;
    Rotm Blas ["rotm"] REALS;
    Rotmg Blas ["rotmg"] REALS;
    Scal Blas ["scal"] SCALARS;
    ScalReal Blas ["scal_real"] SCALARS;
    Swap Blas ["swap"] SCALARS;

    Gemv Blas ["gemv"] SCALARS;
    GemvBatch Blas ["gemv_batch"] SCALARS;
    GemvGroup Blas ["gemv_group"] SCALARS;
    Gbmv Blas ["gbmv"] SCALARS;
    Hemv Blas ["hemv"] SCALARS;
    Hbmv Blas ["hbmv"] SCALARS;
    Hpmv Blas ["hpmv"] SCALARS;
    Ger Blas ["ger"] SCALARS;
    Gerc Blas ["gerc"] SCALARS;
    Her Blas ["her"] SCALARS;
    Hpr Blas ["hpr"] SCALARS;
    Her2 Blas ["her2"] SCALARS;
    Hpr2 Blas ["hpr2"] SCALARS;
    Trmv Blas ["trmv"] SCALARS;
    Tbmv Blas ["tbmv"] SCALARS;
    Tpmv Blas ["tpmv"] SCALARS;
    Trsv Blas ["trsv"] SCALARS;
    Tbsv Blas ["tbsv"] SCALARS;
    Tpsv Blas ["tpsv"] SCALARS;

    Gemm Blas ["gemm"] SCALARS;
    GemmBatch Blas ["gemm_batch"] SCALARS;
    GemmGroup Blas ["gemm_group"] SCALARS;
    Symm Blas ["symm"] SCALARS;
    Hemm Blas ["hemm"] SCALARS;
    Syrk Blas ["syrk"] SCALARS;
    SyrkBatch Blas ["syrk_batch"] SCALARS;
    SyrkGroup Blas ["syrk_group"] SCALARS;
    Herk Blas ["herk"] SCALARS;
    Syr2k Blas ["syr2k"] SCALARS;
    Her2k Blas ["her2k"] SCALARS;
    Trmm Blas ["trmm"] SCALARS;
    Trsm Blas ["trsm"] SCALARS;
    TrsmBatch Blas ["trsm_batch"] SCALARS;
    TrsmGroup Blas ["trsm_group"] SCALARS;

    Axpby Blas ["axpby"] SCALARS;
    Gemmt Blas ["gemmt"] SCALARS;
    Dgmm Blas ["dgmm"] SCALARS;
    DgmmBatch Blas ["dgmm_batch"] SCALARS;
    DgmmGroup Blas ["dgmm_group"] SCALARS;
    Omatcopy Blas ["omatcopy"] SCALARS;
    OmatcopyBatch Blas ["omatcopy_batch"] SCALARS;
    OmatcopyGroup Blas ["omatcopy_group"] SCALARS;
    Imatcopy Blas ["imatcopy"] SCALARS;
    ImatcopyBatch Blas ["imatcopy_batch"] SCALARS;
    ImatcopyGroup Blas ["imatcopy_group"] SCALARS;
    Omatadd Blas ["omatadd"] SCALARS;
    OmataddBatch Blas ["omatadd_batch"] SCALARS;
    GemmMixed Blas ["gemm_mixed"] MIXED;
    GemmMixedBatch Blas ["gemm_mixed_batch"] MIXED;
    GemmBias Blas ["gemm_bias"] BYTES;

    Potrf Lapack ["potrf"] SCALARS;
    PotrfBatch Lapack ["potrf_batch"] SCALARS;
    Potrs Lapack ["potrs"] SCALARS;
    PotrsBatch Lapack ["potrs_batch"] SCALARS;
    Potri Lapack ["potri"] SCALARS;
    Getrf Lapack ["getrf"] SCALARS;
    GetrfBatch Lapack ["getrf_batch"] SCALARS;
    Getrs Lapack ["getrs", "getrs_transformed"] SCALARS;
    GetrsBatch Lapack ["getrs_batch"] SCALARS;
    Getri Lapack ["getri"] SCALARS;
    GetriBatch Lapack ["getri_batch"] SCALARS;
    Sytrf Lapack ["sytrf"] SCALARS;
    Hetrf Lapack ["hetrf"] SCALARS;
    Sytrs Lapack ["sytrs"] SCALARS;
    Hetrs Lapack ["hetrs"] SCALARS;
    Trtrs Lapack ["trtrs"] SCALARS;
    Trtri Lapack ["trtri"] SCALARS;

    Geqrf Lapack ["geqrf"] SCALARS;
    GeqrfBatch Lapack ["geqrf_batch"] SCALARS;
    Ungqr Lapack ["ungqr"] SCALARS;
    UngqrBatch Lapack ["ungqr_batch"] SCALARS;
    Unmqr Lapack ["unmqr"] SCALARS;
    Gerqf Lapack ["gerqf"] SCALARS;
    Unmrq Lapack ["unmrq"] SCALARS;
    Hetrd Lapack ["hetrd"] SCALARS;
    Ungtr Lapack ["ungtr"] SCALARS;
    Unmtr Lapack ["unmtr"] SCALARS;
    Gebrd Lapack ["gebrd"] SCALARS;
    Ungbr Lapack ["ungbr"] SCALARS;

    Heevd Lapack ["heevd"] SCALARS;
    HeevdBatch Lapack ["heevd_batch"] SCALARS;
    Heevdx Lapack [] SCALARS;
    Gesvd Lapack ["gesvd", "gesvd_values"] SCALARS;
    GesvdBatch Lapack ["gesvd_batch", "gesvd_values_batch"] SCALARS;
    Geev Lapack ["geev", "geev_values"] SCALARS;

    Arithmetic Elementwise
        ["add", "sub", "mul", "div", "div_or_zero", "mul_add", "select", "conj", "sqrt", "exp", "log", "eval"]
        ELEMENTS;
    Convert Elementwise ["cast"] CONVERSIONS;
    Sum Elementwise ["sum", "sum_into"] SCALARS;
    SumOfSquares Elementwise ["sum_of_squares", "sum_of_squares_into"] SCALARS;
    Extreme Elementwise ["smallest", "smallest_into", "largest", "largest_into"] REALS;
    Take Elementwise ["take"] ELEMENTS;
    Put Elementwise ["put"] ELEMENTS;
    AddAt Elementwise ["add_at", "bincount"] NUMBERS;
    Sort Elementwise ["sort"] ORDERED;
    TopK Elementwise ["top_k", "bottom_k", "argsort", "argmin", "argmin_into", "argmax", "argmax_into"] ORDERED;
    Searchsorted Elementwise ["searchsorted", "searchsorted_right"] ORDERED;
    Cumsum Elementwise ["cumsum"] NUMBERS;

    BandSolve Linalg
        ["solve_banded", "solve_banded_batch", "solve_tridiagonal", "solve_tridiagonal_batch"] SCALARS;

    Random Rng ["fill"] RANDOM;
    Quasirandom Rng [] RANDOM;
    Multinomial Rng [] COUNTS;
    VendorDraw Rng [] VENDOR_WORDS;
    VendorSkip Rng [] COUNTS;

    DftKeeping Fft [] REALS;
    DftSpending Fft [] REALS;
    DftInPlace Fft [] REALS;
    Convolve Fft ["convolve", "correlate"] SCALARS;

    SparseApply Sparse [] SCALARS;
    SparseFactor Sparse [] SCALARS;
    SparseSolve Sparse [] SCALARS;

    // These have no call of their own. They only run other routines.
    Extremum Elementwise ["min", "max"] ORDERED;
    Modulus Elementwise ["abs"] NUMBERS;
    Mean Elementwise ["mean", "mean_into", "variance", "variance_into"] SCALARS;
    Gesv Lapack ["gesv"] SCALARS;
    Posv Lapack ["posv"] SCALARS;
    Gels Lapack ["gels"] SCALARS;
    Hegvd Lapack ["hegvd"] SCALARS;
    Gecon Lapack ["gecon"] SCALARS;
    Pocon Lapack ["pocon"] SCALARS;
    Trcon Lapack ["trcon"] SCALARS;
    PotrfGroup Lapack ["potrf_group"] SCALARS;
    PotrsGroup Lapack ["potrs_group"] SCALARS;
    GetrfGroup Lapack ["getrf_group"] SCALARS;
    GetrsGroup Lapack ["getrs_group"] SCALARS;
    GetriGroup Lapack ["getri_group"] SCALARS;
    GeqrfGroup Lapack ["geqrf_group"] SCALARS;
    UngqrGroup Lapack ["ungqr_group"] SCALARS;
    Solve Linalg ["solve"] SCALARS;
    Lstsq Linalg ["lstsq"] SCALARS;
    Inv Linalg ["inv"] SCALARS;
    Det Linalg ["det", "slogdet"] SCALARS;
    Pinv Linalg ["pinv"] SCALARS;
    Norm Linalg ["norm"] SCALARS;
    Eigh Linalg ["eigh"] SCALARS;
    Eig Linalg ["eig", "eigvals"] SCALARS;
    Svd Linalg ["svd", "svdvals"] SCALARS;
    Expm Linalg ["expm"] SCALARS;
    MatrixRank Linalg ["matrix_rank"] SCALARS;
    Cond Linalg ["cond"] SCALARS;
    SolveBatch Linalg ["solve_batch"] SCALARS;
    InvBatch Linalg ["inv_batch"] SCALARS;
    DetBatch Linalg ["det_batch"] SCALARS;
    CholeskyBatch Linalg ["cholesky_batch"] SCALARS;
    EighBatch Linalg ["eigh_batch"] SCALARS;
    SvdBatch Linalg ["svd_batch"] SCALARS;
    Fft Fft ["fft", "ifft", "fft2", "ifft2", "fftn", "ifftn"] COMPLEXES;
    Rfft Fft ["rfft", "irfft", "rfft2", "irfft2", "rfftn", "irfftn"] REALS;
    Dct Fft ["dct", "idct", "dst", "idst"] REALS;
    Fftshift Fft ["fftshift", "ifftshift", "fftshift2", "ifftshift2"] ELEMENTS;
    Spmv Sparse ["spmv", "spmm"] SCALARS;
    Spsv Sparse ["spsv", "spsm"] SCALARS;
    SparseSum Sparse ["add"] SCALARS;
    SparseProduct Sparse ["multiply"] SCALARS;
    SparseDirect Sparse ["solve"] SCALARS;
    Krylov Sparse ["cg", "minres", "gmres", "bicgstab", "lsmr", "lobpcg"] SCALARS;
}

impl Routine {
    pub(crate) const COUNT: usize = Routine::ALL.len();

    /// Every routine that a function runs.
    pub fn all() -> impl Iterator<Item = Routine> {
        Routine::ALL.iter().copied().filter(|routine| !routine.functions().is_empty())
    }
}

impl Display for Routine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.functions() {
            [name, ..] => f.pad(name),
            [] => f.pad(&format!("{self:?}").to_lowercase()),
        }
    }
}
