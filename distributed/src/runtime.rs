//! The start and the end of MPI in this process.

use crate::libraries::{Mpi, Scalapack, launched_ranks};
use crate::symbols::{Mpich, OpenMpi};
use crate::team::Team;
use mathmux::Result;
use mathmux_api::{ensure, error};
use std::cell::Cell;
use std::sync::OnceLock;

thread_local! {
    /// BLACS starts MPI for one thread, and is not safe on several under any MPI.
    static IS_CALLER: Cell<bool> = const { Cell::new(false) };
}

/// The whole job and the ID of this process, if MPI was started here.
static STARTED: OnceLock<(Team, u32)> = OnceLock::new();

/// The process's ScaLAPACK, for the first thread that asks.
fn scalapack() -> Result<&'static Scalapack> {
    static OPENED: OnceLock<Result<Scalapack>> = OnceLock::new();
    let opened = OPENED.get_or_init(|| {
        IS_CALLER.set(true);
        Scalapack::open().inspect(Scalapack::share_cores)
    });
    let scalapack = opened.as_ref().map_err(Clone::clone)?;
    ensure!(
        IS_CALLER.get(),
        InvalidArgument,
        "only the thread that made the first grid can make another"
    );
    check_not_finalized(scalapack).map(|()| scalapack)
}

pub fn check_not_finalized(scalapack: &Scalapack) -> Result<()> {
    let mut flag = 0;
    // SAFETY: MPI answers this at any time.
    unsafe { (scalapack.blacs.MPI_Finalized)(&mut flag) };
    ensure!(flag == 0, Unavailable, "MPI has been finalized");
    Ok(())
}

fn is_initialized(scalapack: &Scalapack) -> bool {
    let mut flag = 0;
    // SAFETY: MPI answers this at any time.
    unsafe { (scalapack.blacs.MPI_Initialized)(&mut flag) };
    flag != 0
}

/// All ranks of the job. MPI is started if need be.
pub fn world() -> Result<Team> {
    static WORLD: OnceLock<Team> = OnceLock::new();
    let scalapack = scalapack()?;
    let team = *WORLD.get_or_init(|| {
        let (was_running, mut rank, mut size, mut handle) = (is_initialized(scalapack), 0, 0, 0);
        // SAFETY: this is the calling thread, and BLACS gives the world's handle and size.
        let team = unsafe {
            (scalapack.blacs.blacs_pinfo_)(&mut rank, &mut size);
            (scalapack.blacs.blacs_get_)(&-1, &0, &mut handle);
            Team::new(scalapack, handle, size)
        };
        if !was_running {
            STARTED.get_or_init(|| (team, std::process::id()));
            // SAFETY: the function lives as long as the process.
            unsafe { libc::atexit(finalize) };
        }
        team
    });
    let (launched, installation) = (launched_ranks().unwrap_or(team.size), &scalapack.installation);
    ensure!(
        launched == team.size,
        Unavailable,
        "{launched} processes were started, and {installation} ({}) finds {}: use the launcher that came with its MPI",
        installation.path.display(),
        team.size
    );
    Ok(team)
}

/// The ranks of a communicator.
///
/// # Safety
/// As for [`Grid::from_communicator`](crate::Grid::from_communicator).
pub unsafe fn team_of(handle: i32) -> Result<Team> {
    let (scalapack, mut size) = (scalapack()?, 0);
    let installation = &scalapack.installation;
    ensure!(
        is_initialized(scalapack),
        Unavailable,
        "the MPI of {installation} ({}) has not been started",
        installation.path.display()
    );
    let lacking = |reason: String| error!(Unavailable, "{}: {reason}", installation.mpi);
    // SAFETY: MPI runs, and the caller vouches for the handle.
    unsafe {
        match installation.mpi {
            Mpi::OpenMpi => OpenMpi::load(&scalapack.parts)
                .map(|mpi| (mpi.MPI_Comm_size)((mpi.MPI_Comm_f2c)(handle), &mut size)),
            Mpi::Mpich => {
                Mpich::load(&scalapack.parts).map(|mpi| (mpi.MPI_Comm_size)(handle, &mut size))
            }
        }
        .map_err(lacking)?;
        Ok(Team::new(scalapack, handle, size))
    }
}

/// Ends the MPI that was started here. Until all ranks have come this far, it refuses the calls of the others.
extern "C" fn finalize() {
    let Some(&(team, process)) = STARTED.get() else { return };
    if IS_CALLER.get()
        && process == std::process::id()
        && check_not_finalized(team.scalapack).is_ok()
    {
        while !team.have_all_ended() {}
        // SAFETY: this is the calling thread, and the program makes no more calls.
        unsafe { (team.scalapack.blacs.blacs_exit_)(&0) };
    }
}
