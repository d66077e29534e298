//! The parts of MKL, which lie beside its front, `mkl_rt`.
//!
//! They find each other through symbols that they publish, and exit the process if one is missing.
//! So a process has one MKL and one threading layer, on which its CPU and SYCL backends must agree.

use crate::library::publisher_of;
use crate::{Binding, Library, Places, Search};
use std::path::{Path, PathBuf};

const INTEL_RUNTIME: Places = Places {
    variables: &["CMPLR_ROOT"],
    roots: &[
        "/opt/intel/oneapi/compiler/*",
        "/opt/intel/oneapi/compiler/*/linux/compiler",
        "/opt/intel/oneapi/tbb/*",
    ],
    ..Places::NONE
};

/// A threading layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Layer {
    Sequential,
    Gnu,
    Tbb,
    Intel,
}

/// The layer that MKL is to run on.
pub struct Threading {
    /// Which it is.
    pub layer: Layer,
    /// Its part.
    pub part: PathBuf,
    /// The library that starts its threads, which is open.
    pub runtime: Option<Library>,
}

/// The path of the part `mkl_<name>`, if that is whole.
pub fn part(front: &Path, name: &str) -> Result<PathBuf, String> {
    let front_name = front.file_name().unwrap_or_default().to_string_lossy();
    let part = front_name.replace("mkl_rt", &format!("mkl_{name}"));
    let path = front.with_file_name(&part);
    Library::needed_by(&path).map_err(|reason| format!("its part {part} is unusable: {reason}"))?;
    Ok(path)
}

/// An environment variable of MKL's, which takes its values in any letter case.
pub fn setting(variable: &str) -> String {
    std::env::var(variable).unwrap_or_default().to_uppercase()
}

/// Checks the parts that every call needs, chooses the threading layer, and opens what they use.
pub fn prepare(front: &Path, notes: &mut Vec<String>) -> Result<Threading, String> {
    let search = Search::unpinned(&INTEL_RUNTIME);
    // MKL uses libm without linking it, and a Rust program need not have it either.
    publish(search.find(&["m"], &[6]));
    check_no_other(&part(front, "core")?)?;
    part(front, "def")?;

    let named = setting("MKL_THREADING_LAYER");
    // MKL's default is Intel's OpenMP, which never ends the workers of a calling thread that has ended.
    if named.is_empty()
        && cfg!(target_os = "linux")
        && let Ok(gnu) = load_threads(Layer::Gnu, front, &search)
    {
        return Ok(gnu);
    }
    let layer = match named.as_str() {
        "SEQUENTIAL" => Layer::Sequential,
        "GNU" => Layer::Gnu,
        "TBB" => Layer::Tbb,
        _ => Layer::Intel,
    };
    load_threads(layer, front, &search).or_else(|reason| {
        notes.push(format!("it runs on one thread, because {reason}"));
        load_threads(Layer::Sequential, front, &search)
    })
}

/// The parts of this MKL would call those of one that was opened earlier. Copies of one release, as
/// in two Python environments, have the same size.
fn check_no_other(core: &Path) -> Result<(), String> {
    let size = |file: &Path| file.metadata().map(|metadata| metadata.len()).ok();
    let is_another =
        |file: &PathBuf| file.to_string_lossy().contains("mkl_core") && size(file) != size(core);
    match publisher_of(c"mkl_serv_malloc").filter(is_another) {
        Some(other) => Err(format!("this process already runs on {}", other.display())),
        None => Ok(()),
    }
}

fn load_threads(layer: Layer, front: &Path, search: &Search) -> Result<Threading, String> {
    let (name, stem, file) = match layer {
        Layer::Sequential => {
            return Ok(Threading { layer, part: part(front, "sequential")?, runtime: None });
        }
        Layer::Gnu => ("gnu_thread", "gomp", "libgomp.so.1"),
        Layer::Tbb => ("tbb_thread", "tbb", "libtbb.so.12"),
        Layer::Intel if cfg!(windows) => ("intel_thread", "iomp5md", "libiomp5md.dll"),
        Layer::Intel => ("intel_thread", "iomp5", "libiomp5.so"),
    };
    let part = part(front, name)?;
    let beside = front.with_file_name(file);
    let runtime = publish([beside].into_iter().chain(search.find(&[stem], &[])));
    let runtime = runtime.ok_or_else(|| format!("{file} was not found"))?;
    Ok(Threading { layer, part, runtime: Some(runtime) })
}

/// Opens the first of these files that opens, for all the process to use.
fn publish(files: impl IntoIterator<Item = PathBuf>) -> Option<Library> {
    files.into_iter().find_map(|file| Library::open(&file, Binding::Global).ok())
}
