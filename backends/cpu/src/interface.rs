//! What a library calls its symbols, and how wide its integers are.

use mathmux_loader::{Library, Renamed, Symbols, Width, functions};

/// What a library adds to the standard names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Naming {
    /// Before every name.
    pub prefix: &'static str,
    /// After a Fortran name, such as `dgemm`.
    pub fortran: &'static str,
    /// After a C name, such as `cblas_ddot`.
    pub c: &'static str,
}

impl Naming {
    /// The usual names.
    pub const PLAIN: Naming = Naming::new("", "_", "");
    /// The names under which MKL and Netlib take 64-bit integers, whatever their other names take.
    pub const WIDE: Naming = Naming::new("", "_64_", "_64");

    const KNOWN: [Naming; 6] = [
        // From macOS 13.3 on, Accelerate's plain names are those of its deprecated LAPACK 3.2.1.
        Naming::new("", "$NEWLAPACK", "$NEWLAPACK"),
        Naming::PLAIN,
        Naming::new("", "_64_", "64_"),
        Naming::new("scipy_", "_", ""),
        Naming::new("scipy_", "_64_", "64_"),
        Naming::new("", "", ""),
    ];

    const fn new(prefix: &'static str, fortran: &'static str, c: &'static str) -> Naming {
        Naming { prefix, fortran, c }
    }

    /// The first of `preferred` and the known namings under which the library has `dgemm`.
    pub(crate) fn of(library: &Library, preferred: &[Naming]) -> Option<Naming> {
        let has_gemm = |naming: &Naming| library.symbol(&naming.fortran_name("dgemm")).is_some();
        preferred.iter().chain(&Naming::KNOWN).copied().find(has_gemm)
    }

    pub(crate) fn fortran_name(self, name: &str) -> String {
        format!("{}{name}{}", self.prefix, self.fortran)
    }

    pub(crate) fn c_name(self, name: &str) -> String {
        format!("{}{name}{}", self.prefix, self.c)
    }

    pub(crate) fn fortran_symbols(self, symbols: &dyn Symbols) -> impl Symbols {
        Renamed(symbols, move |name: &str| self.fortran_name(name))
    }

    pub(crate) fn c_symbols(self, symbols: &dyn Symbols) -> impl Symbols {
        Renamed(symbols, move |name: &str| self.c_name(name))
    }
}

/// The libraries of one backend, and how to call them.
#[derive(Clone, Copy)]
pub struct Interface<'a> {
    /// Where the BLAS functions are.
    pub blas: &'a dyn Symbols,
    /// Where the LAPACK functions are, if anywhere.
    pub lapack: Option<&'a dyn Symbols>,
    /// Whose they are, which decides the extensions that are used.
    pub vendor: crate::Vendor,
    /// Their names.
    pub naming: Naming,
    /// That of their integers.
    pub width: Width,
}

functions! {
    struct BlasProbe {
        idamax(*const i64, *const f64, *const i64) -> i32;
    }
}

functions! {
    struct LapackProbe {
        ilaver(*mut i64, *mut i64, *mut i64) -> ();
    }
}

/// The width of a BLAS's integers. Names do not tell: Debian uses the same for both.
pub(crate) fn probe_blas(blas: &Library, naming: Naming) -> Result<Width, String> {
    if cfg!(target_endian = "big") {
        return Err("integer widths cannot be probed on a big-endian machine".into());
    }
    let probe = BlasProbe::load(&naming.fortran_symbols(blas))?;
    // Read in full this length is negative, which gives 0. Its low half is 3.
    let length = -1 << 32 | 3;
    // SAFETY: either reading of the length stays within the three values.
    match unsafe { (probe.idamax)(&length, [1.0, 3.0, 2.0].as_ptr(), &1) } {
        0 if usize::BITS < 64 => Err("it takes 64-bit integers, on a 32-bit machine".into()),
        0 => Ok(Width::Wide),
        2 => Ok(Width::Narrow),
        other => Err(format!("its idamax answers {other} for [1, 3, 2]")),
    }
}

/// A LAPACK's version, and the width of its integers.
pub(crate) fn probe_lapack(
    lapack: &dyn Symbols,
    naming: Naming,
) -> Result<(String, Width), String> {
    let probe = LapackProbe::load(&naming.fortran_symbols(lapack))?;
    // A 32-bit library leaves the high halves as they are.
    let [mut major, mut minor, mut patch] = [-1; 3];
    // SAFETY: each slot is wide enough for either width.
    unsafe { (probe.ilaver)(&mut major, &mut minor, &mut patch) };
    let version = format!("{}.{}.{}", major as i32, minor as i32, patch as i32);
    Ok((version, if major >= 0 { Width::Wide } else { Width::Narrow }))
}

#[cfg(test)]
mod tests {
    use mathmux_loader::{Search, System};

    /// The files are those of the vendors' wheels: MKL 2026.2, and SciPy's OpenBLAS 0.3.34.
    #[test]
    fn the_files_of_windows_and_macos_are_found() {
        let (windows, macos) = ("Lib/site-packages", "lib/python3.12/site-packages");
        let wheels = [
            ("mkl", System::Windows, "Library", "bin/mkl_rt.3.dll"),
            ("openblas", System::Windows, windows, "scipy_openblas32/lib/scipy_openblas.dll"),
            ("openblas", System::Windows, windows, "scipy_openblas64/lib/libscipy_openblas64_.dll"),
            ("openblas", System::MacOs, macos, "scipy_openblas32/lib/libscipy_openblas.dylib"),
        ];
        let root = std::env::temp_dir().join(format!("mathmux-names-{}", std::process::id()));
        for (name, system, folder, file) in wheels {
            let profile = crate::PROFILES.iter().find(|profile| profile.name == name).unwrap();
            let path = root.join(folder).join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(&path, "").unwrap();
            let found = Search::within(system, &root, &profile.places).find(profile.stems, &[]);
            std::fs::remove_dir_all(&root).unwrap();
            assert_eq!(found, [path]);
        }
    }
}
