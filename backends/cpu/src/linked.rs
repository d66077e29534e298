//! The CBLAS and LAPACKE that were linked into the program.
//!
//! Each function is wrapped to take its arguments as Fortran does, so that the one table works here
//! too. The wrappers' types follow from the declarations in cblas-sys and lapacke-sys.

use crate::interface::probe_lapack;
use crate::vendor::Started;
use crate::{Interface, Naming, Session, Vendor, routines};
use cblas_sys::{CBLAS_DIAG, CBLAS_SIDE, CBLAS_TRANSPOSE, CBLAS_UPLO};
use mathmux_api::device::{self, DeviceKind};
use mathmux_api::{Backend, Table};
use mathmux_loader::{Signature, Symbols, Width};
use std::ffi::{c_char, c_int, c_void};
use std::sync::{Arc, LazyLock};

/// Opens the backend, or says why the libraries cannot be used.
pub fn open() -> Result<Backend, String> {
    static TABLE: LazyLock<Table<Session>> = LazyLock::new(|| {
        let (vendor, naming) = (Vendor::Other, Naming::PLAIN);
        let interface = Interface {
            blas: &Linked,
            lapack: Some(&Linked),
            vendor,
            naming,
            width: Width::Narrow,
        };
        routines::guarded_table(interface, &Started::unknown().guards)
    });
    let (version, width) = probe_lapack(&Linked, Naming::PLAIN)?;
    if width == Width::Wide {
        return Err("it takes 64-bit integers, and cblas-sys declares 32".into());
    }
    let session = Arc::new(Started::unknown().session);
    Ok(Backend {
        device: device::new(
            "linked",
            DeviceKind::Cpu,
            format!("linked CBLAS, and LAPACKE {version}"),
        ),
        providers: vec![TABLE.provider(session.clone())],
        shortcuts: None,
        batch_loops: None,
        threads: vec![session],
        accelerator: None,
    })
}

/// A parameter of a C function, which Fortran would take by address.
trait Parameter {
    /// # Safety
    /// The address is that of such a parameter.
    unsafe fn at(address: *mut c_void) -> Self;
}

impl<T> Parameter for *const T {
    unsafe fn at(address: *mut c_void) -> Self {
        address.cast()
    }
}

impl<T> Parameter for *mut T {
    unsafe fn at(address: *mut c_void) -> Self {
        address.cast()
    }
}

/// The types that are read from their address, and each flag with the variant for each letter.
macro_rules! parameters {
    ($($Value:ty),*; $($Flag:ident { $($letter:pat => $variant:ident),* })*) => {
        $(impl Parameter for $Value {
            unsafe fn at(address: *mut c_void) -> Self {
                // SAFETY: the address is that of such a value.
                unsafe { *address.cast() }
            }
        })*
        $(impl Parameter for $Flag {
            unsafe fn at(address: *mut c_void) -> Self {
                // SAFETY: the address is that of the flag's letter.
                match unsafe { *address.cast() } {
                    $($letter => $Flag::$variant,)*
                }
            }
        })*
    };
}

parameters! {
    c_char, c_int, f32, f64;
    CBLAS_TRANSPOSE { b'N' => CblasNoTrans, b'T' => CblasTrans, _ => CblasConjTrans }
    CBLAS_UPLO { b'L' => CblasLower, _ => CblasUpper }
    CBLAS_SIDE { b'L' => CblasLeft, _ => CblasRight }
    CBLAS_DIAG { b'U' => CblasUnit, _ => CblasNonUnit }
}

/// Returns the address for `$wanted`, if a line has that name. A line gives the kind of function, its
/// names, and its parameters after any layout and before any `info`.
macro_rules! wrappers {
    ($wanted:ident; $($kind:ident [$($name:ident)+] $parameters:tt)*) => {
        $($(wrappers!(@ $wanted $kind $name $parameters);)+)*
    };
    (@ $wanted:ident c $name:ident ()) => {
        if $wanted.strip_prefix("cblas_") == Some(stringify!($name)) {
            return Some(pastey::paste!(cblas_sys::[<cblas_ $name>]) as *const () as usize);
        }
    };
    (@ $wanted:ident vector $name:ident ($($p:ident)+)) => {
        wrappers!(@wrap $wanted $name ($($p)+) pastey::paste!(cblas_sys::[<cblas_ $name>])($(Parameter::at($p)),+))
    };
    (@ $wanted:ident matrix $name:ident ($($p:ident)+)) => {
        wrappers!(@wrap $wanted $name ($($p)+)
            pastey::paste!(cblas_sys::[<cblas_ $name>])(cblas_sys::CblasColMajor, $(Parameter::at($p)),+))
    };
    (@ $wanted:ident lapack $name:ident ($($p:ident)+)) => {
        wrappers!(@wrap $wanted $name ($($p)+ info) *info.cast() =
            pastey::paste!(lapacke_sys::[<LAPACKE_ $name _work>])(lapacke_sys::LAPACK_COL_MAJOR, $(Parameter::at($p)),+))
    };
    (@wrap $wanted:ident $name:ident ($($p:ident)+) $call:expr) => {
        if $wanted.strip_suffix('_') == Some(stringify!($name)) {
            unsafe extern "C" fn wrapper($($p: *mut c_void),+) {
                // SAFETY: the table passes what the Fortran function of this name takes.
                unsafe { $call }
            }
            return Some(wrapper as *const () as usize);
        }
    };
}

struct Linked;

impl Symbols for Linked {
    fn address(&self, name: &str, _: Signature) -> Option<usize> {
        wrappers! { name;
            c [sasum dasum scasum dzasum snrm2 dnrm2 scnrm2 dznrm2 sdot ddot cdotu_sub cdotc_sub zdotu_sub zdotc_sub] ()

            vector [saxpy daxpy caxpy zaxpy] (n alpha x incx y incy)
            vector [scopy dcopy ccopy zcopy sswap dswap cswap zswap] (n x incx y incy)
            vector [sscal dscal cscal zscal csscal zdscal] (n alpha x incx)
            vector [srot drot] (n x incx y incy c s)
            vector [srotm drotm] (n x incx y incy param)
            vector [srotg drotg] (a b c s)

            matrix [sgemv dgemv cgemv zgemv] (op m n alpha a lda x incx beta y incy)
            matrix [sgbmv dgbmv cgbmv zgbmv] (op m n kl ku alpha a lda x incx beta y incy)
            matrix [ssymv dsymv chemv zhemv] (uplo n alpha a lda x incx beta y incy)
            matrix [ssbmv dsbmv chbmv zhbmv] (uplo n k alpha a lda x incx beta y incy)
            matrix [sspmv dspmv chpmv zhpmv] (uplo n alpha a x incx beta y incy)
            matrix [sger dger cgeru zgeru cgerc zgerc] (m n alpha x incx y incy a lda)
            matrix [ssyr dsyr cher zher] (uplo n alpha x incx a lda)
            matrix [sspr dspr chpr zhpr] (uplo n alpha x incx a)
            matrix [ssyr2 dsyr2 cher2 zher2] (uplo n alpha x incx y incy a lda)
            matrix [sspr2 dspr2 chpr2 zhpr2] (uplo n alpha x incx y incy a)
            matrix [strmv dtrmv ctrmv ztrmv strsv dtrsv ctrsv ztrsv] (uplo op diag n a lda x incx)
            matrix [stbmv dtbmv ctbmv ztbmv stbsv dtbsv ctbsv ztbsv] (uplo op diag n k a lda x incx)
            matrix [stpmv dtpmv ctpmv ztpmv stpsv dtpsv ctpsv ztpsv] (uplo op diag n a x incx)
            matrix [sgemm dgemm cgemm zgemm] (op_a op_b m n k alpha a lda b ldb beta c ldc)
            matrix [ssymm dsymm csymm zsymm chemm zhemm] (side uplo m n alpha a lda b ldb beta c ldc)
            matrix [ssyrk dsyrk csyrk zsyrk cherk zherk] (uplo op n k alpha a lda beta c ldc)
            matrix [ssyr2k dsyr2k csyr2k zsyr2k cher2k zher2k] (uplo op n k alpha a lda b ldb beta c ldc)
            matrix [strmm dtrmm ctrmm ztrmm strsm dtrsm ctrsm ztrsm] (side uplo op diag m n alpha a lda b ldb)

            lapack [spotrf dpotrf cpotrf zpotrf spotri dpotri cpotri zpotri] (uplo n a lda)
            lapack [spotrs dpotrs cpotrs zpotrs] (uplo n nrhs a lda b ldb)
            lapack [sgetrf dgetrf cgetrf zgetrf] (m n a lda pivots)
            lapack [sgetrs dgetrs cgetrs zgetrs] (op n nrhs a lda pivots b ldb)
            lapack [sgetri dgetri cgetri zgetri] (n a lda pivots work lwork)
            lapack [ssytrf dsytrf csytrf zsytrf chetrf zhetrf] (uplo n a lda pivots work lwork)
            lapack [ssytrs dsytrs csytrs zsytrs chetrs zhetrs] (uplo n nrhs a lda pivots b ldb)
            lapack [strtrs dtrtrs ctrtrs ztrtrs] (uplo op diag n nrhs a lda b ldb)
            lapack [strtri dtrtri ctrtri ztrtri] (uplo diag n a lda)
            lapack [sgeqrf dgeqrf cgeqrf zgeqrf sgerqf dgerqf cgerqf zgerqf] (m n a lda tau work lwork)
            lapack [sorgqr dorgqr cungqr zungqr] (m n k a lda tau work lwork)
            lapack [sormqr dormqr cunmqr zunmqr sormrq dormrq cunmrq zunmrq] (side op m n k a lda tau c ldc work lwork)
            lapack [ssytrd dsytrd chetrd zhetrd] (uplo n a lda d e tau work lwork)
            lapack [sorgtr dorgtr cungtr zungtr] (uplo n a lda tau work lwork)
            lapack [sormtr dormtr cunmtr zunmtr] (side uplo op m n a lda tau c ldc work lwork)
            lapack [sgebrd dgebrd cgebrd zgebrd] (m n a lda d e tau_q tau_p work lwork)
            lapack [sorgbr dorgbr cungbr zungbr] (which m n k a lda tau work lwork)
            lapack [ssyevd dsyevd] (job uplo n a lda w work lwork iwork liwork)
            lapack [cheevd zheevd] (job uplo n a lda w work lwork rwork lrwork iwork liwork)
            lapack [ssyevr dsyevr] (job range uplo n a lda vl vu il iu tol m w z ldz support work lwork iwork liwork)
            lapack [cheevr zheevr] (job range uplo n a lda vl vu il iu tol m w z ldz support work lwork rwork lrwork iwork liwork)
            lapack [sgesdd dgesdd] (job m n a lda s u ldu vh ldvh work lwork iwork)
            lapack [cgesdd zgesdd] (job m n a lda s u ldu vh ldvh work lwork rwork iwork)
            lapack [sgeev dgeev] (left right n a lda re im vl ldvl vr ldvr work lwork)
            lapack [cgeev zgeev] (left right n a lda w vl ldvl vr ldvr work lwork rwork)
        }
        (name == "ilaver_").then_some(lapacke_sys::LAPACKE_ilaver as *const () as usize)
    }
}
