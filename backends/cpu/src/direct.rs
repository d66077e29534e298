//! A library's own BLAS functions, for the drop-in BLAS to pass calls on to.

use crate::interface::probe_blas;
use crate::session::Lock;
use crate::{Naming, Vendor, load};
use mathmux_api::ElementType;
use mathmux_loader::{Library, Width};
use std::mem::transmute;
use std::path::Path;

/// A library whose BLAS may be called as a program that links it would, with no guard.
pub struct Direct {
    blas: &'static Library,
    may_call_back: bool,
    naming: Naming,
    width: Width,
}

/// One of its functions, and how that departs from the reference's.
#[derive(Clone, Copy)]
pub struct Function {
    /// Where it is.
    pub address: usize,
    /// Whether its sizes have 64 bits.
    pub is_wide: bool,
    /// Whether it writes its result through a pointer before its arguments.
    pub returns_by_pointer: bool,
    /// Whether it may be a front, which calls whichever function has its name.
    pub may_call_back: bool,
}

impl Direct {
    /// The library of a backend that is open, unless its calls have to take turns.
    pub fn new(path: &Path) -> Option<Direct> {
        let loaded = load::loaded(path)
            .filter(|loaded| !matches!(loaded.session.lock, Some(Lock::Calls(_))))?;
        let direct = Direct {
            blas: &loaded.blas,
            may_call_back: matches!(loaded.vendor, Vendor::Netlib | Vendor::Other)
                && !loaded.blas.is_self_contained(),
            naming: loaded.naming,
            width: loaded.width,
        };
        // The backend prefers MKL's wide names, but the plain ones usually take calls as they are.
        Some(match probe_blas(direct.blas, Naming::PLAIN) {
            Ok(width) => Direct { naming: Naming::PLAIN, width, ..direct },
            Err(_) => direct,
        })
    }

    /// The function that has this symbol in the reference, and returns that type.
    pub fn function(&self, symbol: &str, result: Option<ElementType>) -> Option<Function> {
        let fortran = symbol.strip_suffix('_');
        let name = fortran
            .map_or_else(|| self.naming.c_name(symbol), |name| self.naming.fortran_name(name));
        let address = self.blas.symbol(&name)?;
        // Fortran compilers disagree on how to return these.
        let returns_by_pointer = match fortran.and(result) {
            Some(ElementType::F32) if !self.returns_singles() => return None,
            // SAFETY: the functions with a complex result are the dot products.
            Some(ty) => ty.is_complex() && unsafe { writes_first_argument(address) },
            None => false,
        };
        Some(Function {
            address,
            is_wide: self.width == Width::Wide,
            returns_by_pointer,
            may_call_back: self.may_call_back,
        })
    }

    /// What f2c has made returns doubles instead.
    fn returns_singles(&self) -> bool {
        type Sum = unsafe extern "C" fn(&i64, &f32, &i64) -> f32;
        let sum = self.blas.symbol(&self.naming.fortran_name("sasum"));
        // SAFETY: these are its arguments in either width, and either result is in one register.
        sum.is_some_and(|sum| unsafe { transmute::<usize, Sum>(sum)(&1, &3.0, &1) } == 3.0)
    }
}

/// Asks for an empty dot product, whether the first argument is its length or the place of its result.
///
/// # Safety
/// The function is a complex dot product.
unsafe fn writes_first_argument(address: usize) -> bool {
    #[repr(C, align(16))]
    struct Either([i64; 2]);
    type Dot = unsafe extern "C" fn(*mut Either, &i64, &i64, &i64, &i64, &i64);
    let mut first = Either([-1; 2]);
    // SAFETY: the length is −1 or 0, so no vector is read.
    unsafe { transmute::<usize, Dot>(address)(&mut first, &0, &0, &0, &0, &0) };
    first.0[0] != -1
}
