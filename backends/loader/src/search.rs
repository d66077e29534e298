//! Finding a backend's files.

use crate::{Binding, Library, System, elf, folders};
use std::collections::HashSet;
use std::env;
use std::path::{Path, PathBuf};

/// Where a backend is usually installed, beside the places that all backends share.
#[derive(Clone, Copy, Debug)]
pub struct Places {
    /// Environment variables that name an installation's root.
    pub variables: &'static [&'static str],
    /// Patterns of folders under Python's `site-packages`.
    pub wheels: &'static [&'static str],
    /// Patterns of installation roots. `{multiarch}` stands for Debian's folder of this machine.
    pub roots: &'static [&'static str],
    /// Patterns of folders that outrank the loader's own, whose links may lead elsewhere.
    pub preferred: &'static [&'static str],
    /// Patterns of the folders under a root that are installations of their own, as oneAPI's are.
    pub components: &'static [&'static str],
}

impl Places {
    /// Nowhere special.
    pub const NONE: Places =
        Places { variables: &[], wheels: &[], roots: &[], preferred: &[], components: &[] };

    /// The library folders of the installation at `root`.
    fn under(&self, root: &Path) -> Vec<PathBuf> {
        let components = self.components.iter().flat_map(|pattern| folders::below(root, pattern));
        let roots = [root.to_owned()].into_iter().chain(components);
        roots.flat_map(|root| folders::under(System::HOST, &root)).collect()
    }
}

/// The files that could be a backend's, in order of preference.
pub struct Search {
    system: System,
    variable: String,
    pinned: Option<PathBuf>,
    files: Vec<PathBuf>,
}

impl Search {
    /// Lists the places of a backend, or only the one that `MATHMUX_<BACKEND>_PATH` names.
    pub fn new(backend: &str, places: &Places) -> Search {
        let variable = format!("MATHMUX_{}_PATH", backend.to_uppercase());
        let pinned = env::var_os(&variable).and_then(|path| std::path::absolute(path).ok());
        let files = match &pinned {
            Some(file) if file.is_file() => list(file.parent().map(Path::to_owned)),
            Some(folder) => list(places.under(folder)),
            None => list(usual_folders(places)),
        };
        Search { system: System::HOST, variable, pinned, files }
    }

    /// Lists these places whatever the user has pinned, for what belongs to the machine.
    pub fn unpinned(places: &Places) -> Search {
        let files = list(usual_folders(places));
        Search { system: System::HOST, variable: String::new(), pinned: None, files }
    }

    /// Lists one installation or Python environment, as a system would. This is for the test that
    /// holds the names to the vendors' file lists.
    pub fn within(system: System, root: &Path, places: &Places) -> Search {
        let files = list(folders::environment(system, root, places.wheels));
        Search { system, variable: String::new(), pinned: None, files }
    }

    /// The system whose names it looks for.
    pub fn system(&self) -> System {
        self.system
    }

    /// The name of the variable that pins this search.
    pub fn variable(&self) -> &str {
        &self.variable
    }

    /// The file or folder that the user has pinned.
    pub fn pinned(&self) -> Option<&Path> {
        self.pinned.as_deref()
    }

    /// The sentence for a library that is not there.
    pub fn not_found(&self, what: &str) -> String {
        let variable = &self.variable;
        match &self.pinned {
            Some(path) if !path.exists() => format!("{variable} names a path that does not exist"),
            Some(_) => format!("{what} is not where {variable} points"),
            None => format!("{what} was not found"),
        }
    }

    /// The distinct libraries with one of these stems, such as `mkl_rt` for `libmkl_rt.so.3`.
    ///
    /// A stem may hold `*`. With `versions`, the file's major version must be one of them.
    pub fn find(&self, stems: &[&str], versions: &[u32]) -> Vec<PathBuf> {
        let patterns = stems.iter().flat_map(|stem| self.system.file_patterns(stem, versions));
        self.find_named(&patterns.collect::<Vec<_>>())
    }

    /// The distinct files whose whole names match one of these patterns.
    pub fn find_named(&self, patterns: &[impl AsRef<str>]) -> Vec<PathBuf> {
        let patterns: Vec<glob::Pattern> = patterns
            .iter()
            .filter_map(|pattern| glob::Pattern::new(pattern.as_ref()).ok())
            .collect();
        let rank = |file: &PathBuf| {
            let name = file.file_name()?.to_str()?;
            patterns.iter().position(|pattern| pattern.matches(name))
        };
        let mut found = Vec::new();
        let matches: Vec<&PathBuf> =
            self.files.iter().filter(|file| rank(file).is_some()).collect();
        for folder in matches.chunk_by(|a, b| a.parent() == b.parent()) {
            let mut folder = folder.to_vec();
            folder.sort_by_cached_key(|file| {
                let pinned = self.pinned.as_ref() == Some(file);
                (!pinned, rank(file), std::cmp::Reverse(folders::numbers(file)))
            });
            found.extend(folder.into_iter().cloned());
        }
        let mut seen = HashSet::new();
        found.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
        found
    }

    /// Opens a library. Dependencies that the system cannot find, as when each lies in its own
    /// wheel, are looked for among this search's files.
    pub fn open(&self, path: &Path, binding: Binding) -> Result<Library, String> {
        self.open_within(path, binding, 4)
    }

    fn open_within(&self, path: &Path, binding: Binding, depth: u32) -> Result<Library, String> {
        let mut outcome = Library::open(path, binding);
        let mut needed = elf::needed(path).unwrap_or_default();
        while let Err(reason) = &outcome
            && depth > 0
            && let Some(index) = needed.iter().position(|name| reason.starts_with(name.as_str()))
        {
            let name = needed.swap_remove(index);
            let mut copies = self.files.iter().filter(|file| file.ends_with(&name));
            if copies.any(|file| self.open_within(file, binding, depth - 1).is_ok()) {
                outcome = Library::open(path, binding);
            }
        }
        outcome
    }
}

fn usual_folders(places: &Places) -> Vec<PathBuf> {
    let named = places.variables.iter().filter_map(|name| folders::variable(name));
    let roots = places.roots.iter().flat_map(|pattern| folders::matching(pattern));
    (named.flat_map(|root| places.under(&root)))
        .chain(folders::library_path())
        .chain(folders::environments(places.wheels))
        .chain(places.preferred.iter().flat_map(|pattern| folders::matching(pattern)))
        .chain(folders::loader_defaults())
        .chain(roots.flat_map(|root| places.under(&root)))
        .collect()
}

/// The entries of each distinct, absolute folder.
fn list(folders: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut seen = HashSet::new();
    folders
        .into_iter()
        .filter(|folder| folder.is_absolute())
        .filter(|folder| folder.canonicalize().is_ok_and(|real| seen.insert(real)))
        .filter_map(|folder| folder.read_dir().ok())
        .flat_map(|entries| entries.flatten().map(|entry| entry.path()))
        .collect()
}
