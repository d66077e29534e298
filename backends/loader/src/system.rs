//! How each operating system names libraries and lays out their folders.
//!
//! This is data and not conditional code, so that a test on one system covers all three.

/// An operating system. Other kinds of Unix count as Linux.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum System {
    Linux,
    MacOs,
    Windows,
}

impl System {
    /// The one that this program runs on.
    pub const HOST: System = match () {
        _ if cfg!(windows) => System::Windows,
        _ if cfg!(target_os = "macos") => System::MacOs,
        _ => System::Linux,
    };

    /// Patterns for the files of a library, the versioned ones first. With `versions`, the file's
    /// major version must be one of them.
    pub fn file_patterns(self, stem: &str, versions: &[u32]) -> Vec<String> {
        let (versioned, plain): (&[&str], &[&str]) = match self {
            System::Linux => (&["lib{stem}.so.{v}", "lib{stem}.so.{v}.*"], &["lib{stem}.so"]),
            System::MacOs => (&["lib{stem}.{v}.dylib"], &["lib{stem}.dylib"]),
            System::Windows => {
                (&["{stem}.{v}.dll", "{stem}_{v}.dll"], &["{stem}.dll", "lib{stem}.dll"])
            }
        };
        let (versions, plain) = match versions {
            [] => (vec!["[0-9]*".to_owned()], plain),
            _ => (versions.iter().map(u32::to_string).collect(), &[][..]),
        };
        let with_version =
            |v: &String| versioned.iter().map(|p| p.replace("{v}", v)).collect::<Vec<_>>();
        (versions.iter().flat_map(with_version))
            .chain(plain.iter().map(|&pattern| pattern.to_owned()))
            .map(|pattern| pattern.replace("{stem}", stem))
            .collect()
    }

    /// Where libraries lie under an installation's root.
    pub(crate) fn library_folders(self) -> &'static [&'static str] {
        match self {
            System::Windows => &["", "lib", "bin", "bin/x64", "bin/arm64", "Library/bin"],
            _ => &["", "lib", "lib64", "lib/intel64", "lib/*-linux-gnu", "targets/*-linux/lib"],
        }
    }

    /// Where wheels lie under a Python environment's root.
    pub(crate) fn site_packages(self) -> &'static str {
        match self {
            System::Windows => "Lib/site-packages",
            _ => "lib*/python*/site-packages",
        }
    }

    /// The variable that lists the user's library folders.
    pub(crate) fn path_variable(self) -> &'static str {
        match self {
            System::Linux => "LD_LIBRARY_PATH",
            System::MacOs => "DYLD_LIBRARY_PATH",
            System::Windows => "PATH",
        }
    }
}
