//! Finding and opening the ScaLAPACK that suits the launcher.

use crate::symbols::{Blacs, Routines, symbol_of};
use mathmux::Result;
use mathmux_api::error;
use mathmux_loader::{
    Binding, Library, Places, Renamed, Search, Signature, Symbols, mkl, publisher_of,
};
use std::path::{Path, PathBuf};
use std::{env, fmt};

const PLACES: Places = Places {
    variables: &["MKLROOT", "I_MPI_ROOT"],
    roots: &["/opt/intel/oneapi/mkl/*", "/opt/intel/oneapi/mpi/*"],
    ..Places::NONE
};

/// A family of MPI libraries that share a binary interface and a launcher.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mpi {
    /// Open MPI.
    OpenMpi,
    /// MPICH and its descendants, such as Intel MPI and MVAPICH.
    Mpich,
}

impl Mpi {
    const ALL: [Mpi; 2] = [Mpi::OpenMpi, Mpi::Mpich];

    fn file_names(self) -> &'static [&'static str] {
        match self {
            Mpi::OpenMpi => &["libmpi.so.40"],
            Mpi::Mpich => &["libmpich.so.12", "libmpi.so.12"],
        }
    }

    fn of_file(name: &str) -> Option<Mpi> {
        Mpi::ALL
            .into_iter()
            .find(|mpi| mpi.file_names().iter().any(|start| name.starts_with(start)))
    }

    /// The BLACS for it that lies beside MKL's ScaLAPACK.
    fn mkl_blacs(self, scalapack: &Path) -> PathBuf {
        let name = scalapack.file_name().unwrap_or_default().to_string_lossy();
        scalapack.with_file_name(name.replace(
            "scalapack",
            if self == Mpi::OpenMpi { "blacs_openmpi" } else { "blacs_intelmpi" },
        ))
    }

    /// The variables in which its launcher gives the number of ranks: of the job, and on this machine.
    fn variables(self) -> [&'static str; 2] {
        match self {
            Mpi::OpenMpi => ["OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"],
            Mpi::Mpich => ["PMI_SIZE", "MPI_LOCALNRANKS"],
        }
    }

    fn of_launcher() -> Option<Mpi> {
        Mpi::ALL.into_iter().find(|mpi| count_in(mpi.variables()[0]).is_some())
    }
}

impl fmt::Display for Mpi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Mpi::OpenMpi => "Open MPI",
            Mpi::Mpich => "MPICH",
        })
    }
}

fn count_in(variable: &str) -> Option<usize> {
    env::var(variable).ok()?.parse().ok()
}

/// The number of processes that a launcher says it has started.
pub fn launched_ranks() -> Option<usize> {
    count_in(Mpi::of_launcher().map_or("SLURM_STEP_NUM_TASKS", |mpi| mpi.variables()[0]))
}

/// A ScaLAPACK on this machine.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Installation {
    /// Its file.
    pub path: PathBuf,
    /// The MPI on which it runs. MKL's is listed once for each that is installed.
    pub mpi: Mpi,
    /// For MKL, its front and the MPI library, which its parts do not name.
    companions: Option<[PathBuf; 2]>,
}

impl fmt::Display for Installation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let maker = if self.companions.is_some() { "MKL's " } else { "" };
        write!(f, "{maker}ScaLAPACK on {}", self.mpi)
    }
}

/// The ScaLAPACKs that are installed, in order of preference. Nothing is opened, and MPI is not started.
///
/// `MATHMUX_SCALAPACK_PATH` names a file or a folder, and no other is then considered.
pub fn installations() -> Vec<Installation> {
    listed(&Search::new("scalapack", &PLACES))
}

fn listed(search: &Search) -> Vec<Installation> {
    let mut found = Vec::new();
    for path in search
        .find(&["mkl_scalapack_lp64", "scalapack-openmpi", "scalapack-mpich", "scalapack"], &[])
    {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.contains("mkl_") {
            // Its major version is not always that of the rest of MKL.
            let fronts = search.find(&["mkl_rt"], &[]);
            let Some(front) = fronts.iter().find(|front| front.parent() == path.parent()) else {
                continue;
            };
            let everywhere = Search::unpinned(&PLACES);
            for mpi in Mpi::ALL.into_iter().filter(|mpi| mpi.mkl_blacs(&path).is_file()) {
                let library = everywhere.find_named(mpi.file_names()).into_iter().next();
                found.extend(library.map(|library| Installation {
                    path: path.clone(),
                    mpi,
                    companions: Some([front.clone(), library]),
                }));
            }
        } else if let Some(mpi) =
            Library::needed_by(&path).unwrap_or_default().iter().find_map(|name| Mpi::of_file(name))
        {
            found.push(Installation { path, mpi, companions: None });
        }
    }
    if let Some(file) = search.pinned().filter(|path| path.is_file()) {
        found.retain(|installation| {
            installation.path.canonicalize().ok() == file.canonicalize().ok()
        });
    }
    found
}

/// The libraries of one installation, open.
pub struct Parts(Vec<Library>);

impl Symbols for Parts {
    fn address(&self, name: &str, _: Signature) -> Option<usize> {
        self.0.iter().find_map(|part| part.symbol(name))
    }
}

/// An installation that can be called.
pub struct Scalapack {
    pub installation: Installation,
    pub parts: Parts,
    pub blacs: Blacs,
    /// For `s`, `d`, `c` and `z`.
    pub routines: [Routines; 4],
}

impl Scalapack {
    /// Opens the first installation for the MPI that this process has loaded, or else for that of its launcher.
    pub fn open() -> Result<Scalapack> {
        let (search, loaded) = (Search::new("scalapack", &PLACES), publisher_of(c"PMPI_Init"));
        let loaded_mpi = loaded.as_ref().and_then(|file| Mpi::of_file(file.file_name()?.to_str()?));
        let (wanted, mut reasons) = (loaded_mpi.or_else(Mpi::of_launcher), Vec::new());
        for installation in listed(&search) {
            let outcome = match wanted.filter(|&wanted| wanted != installation.mpi) {
                Some(wanted) => {
                    Err(format!("it is for {}, and this job runs on {wanted}", installation.mpi))
                }
                None => Scalapack::load(&search, &installation, loaded.as_deref()),
            };
            match outcome {
                Ok(scalapack) => return Ok(scalapack),
                Err(reason) => reasons.push(format!("{}: {reason}", installation.path.display())),
            }
        }
        let reasons = if reasons.is_empty() { search.not_found("it") } else { reasons.join("; ") };
        let package = if wanted == Some(Mpi::Mpich) {
            "libscalapack-mpich2.2"
        } else {
            "libscalapack-openmpi2.2"
        };
        Err(error!(
            Unavailable,
            "no ScaLAPACK can be used: {reasons}. Debian's package is {package}, and conda-forge's scalapack"
        ))
    }

    fn load(
        search: &Search,
        installation: &Installation,
        loaded_mpi: Option<&Path>,
    ) -> Result<Scalapack, String> {
        let is_isolated = installation.companions.is_none() && loaded_mpi.is_none();
        if let Some(blas) = publisher_of(c"dgemm_")
            .filter(|file| !is_isolated && file.to_string_lossy().contains("ilp64"))
        {
            return Err(format!("it would call {}, whose integers have 64 bits", blas.display()));
        }
        let parts = Parts(match &installation.companions {
            // A program that links MPI may hold the only valid copies of its variables.
            None => vec![search.open(
                &installation.path,
                if is_isolated { Binding::Isolated } else { Binding::Local },
            )?],
            Some([front, mpi]) => {
                let threading = mkl::prepare(front, &mut Vec::new())?;
                let (core, interface) =
                    (mkl::part(front, "core")?, mkl::part(front, "intel_lp64")?);
                let blacs = installation.mpi.mkl_blacs(&installation.path);
                let files = [
                    loaded_mpi.unwrap_or(mpi),
                    &core,
                    &threading.part,
                    &interface,
                    &blacs,
                    &installation.path,
                ];
                files
                    .iter()
                    .map(|file| search.open(file, Binding::GlobalLazy))
                    .collect::<Result<_, _>>()?
            }
        });
        let [s, d, c, z] = ['s', 'd', 'c', 'z']
            .map(|letter| Routines::load(&Renamed(&parts, |name: &str| symbol_of(name, letter))));
        Ok(Scalapack {
            installation: installation.clone(),
            blacs: Blacs::load(&parts)?,
            routines: [s?, d?, c?, z?],
            parts,
        })
    }

    /// Gives the BLAS of this rank its share of the machine's cores, unless the user has set a number of threads. Each
    /// rank would otherwise take them all, and they wait for each other by spinning.
    pub fn share_cores(&self) {
        let is_set = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"]
            .iter()
            .any(|name| env::var_os(name).is_some());
        let Some(ranks) =
            count_in(self.installation.mpi.variables()[1]).filter(|&ranks| ranks > 1 && !is_set)
        else {
            return;
        };
        // A launcher may have bound the rank to its share already.
        let allowed = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = (num_cpus::get_physical() / ranks).clamp(1, allowed);
        for address in ["openblas_set_num_threads", "MKL_Set_Num_Threads"]
            .iter()
            .filter_map(|name| self.parts.address(name, Signature::UNUSED))
        {
            // SAFETY: both functions take a positive `int` and return nothing.
            unsafe {
                std::mem::transmute::<usize, unsafe extern "C" fn(i32)>(address)(threads as i32)
            };
        }
    }
}
