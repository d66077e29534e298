//! Ranks in rows and columns.

use crate::libraries::Installation;
use crate::runtime;
use crate::team::Team;
use mathmux::Result;
use mathmux_api::{ensure, error};
use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

/// The ranks of a communicator in rows and columns, and the size of the square blocks that matrices deal out to them.
///
/// Rank `r` is in row `r / cols` and column `r % cols`. Block `(i, j)` of a matrix belongs to the rank in row `i % rows` and
/// column `j % cols`. A new grid is as square as it can be, with no more rows than columns, and has blocks of 64.
///
/// A clone is the same grid. It stays on its thread, and dropping it communicates nothing.
#[derive(Clone)]
pub struct Grid {
    communicator: Rc<Communicator>,
    context: i32,
    shape: [usize; 2],
    block: usize,
}

struct Communicator {
    team: Team,
    /// The BLACS context of each shape. They are kept, because freeing one is collective and MPI has only so many.
    contexts: RefCell<BTreeMap<[usize; 2], i32>>,
}

thread_local! {
    static WORLD: OnceCell<Rc<Communicator>> = const { OnceCell::new() };
}

impl Grid {
    /// The largest block. Workspaces grow with its square.
    pub const MAX_BLOCK: usize = 4096;

    /// All ranks of the job, or this process alone if no launcher started it.
    ///
    /// If MPI is not running, this starts it, and it is finalized when the process exits. An MPI that the program started is
    /// left alone.
    ///
    /// # Errors
    /// [`Unavailable`](mathmux::ErrorKind::Unavailable) if no ScaLAPACK matches the launcher, or MPI has been finalized.
    /// [`InvalidArgument`](mathmux::ErrorKind::InvalidArgument) on any thread but the one that made the first grid.
    pub fn world() -> Result<Grid> {
        let team = runtime::world()?;
        Grid::squarest(WORLD.with(|world| world.get_or_init(|| Communicator::new(team)).clone()))
    }

    /// The ranks of a communicator, by its Fortran handle: what `MPI_Comm_c2f` gives, or `RSMPI_Comm_c2f` in rsmpi.
    ///
    /// The grid has copies of the communicator, which [`close`](Self::close) frees.
    ///
    /// # Safety
    /// The handle is that of a live intracommunicator, and all its ranks call this. While its grids are used, this thread is
    /// allowed to call MPI.
    ///
    /// # Errors
    /// As for [`world`](Self::world), and if the MPI of the ScaLAPACK that is found has not been started.
    pub unsafe fn from_communicator(handle: i32) -> Result<Grid> {
        // SAFETY: the caller promises the same.
        Grid::squarest(Communicator::new(unsafe { runtime::team_of(handle) }?))
    }

    fn squarest(communicator: Rc<Communicator>) -> Result<Grid> {
        let Team { context, size, .. } = communicator.team;
        let rows = (1..=size.isqrt()).rfind(|&rows| size.is_multiple_of(rows)).unwrap_or(1);
        Grid { communicator, context, shape: [1, size], block: 64 }.with_shape(rows, size / rows)
    }

    /// The same ranks in these rows and columns. Tall matrices do best on a tall grid.
    ///
    /// # Errors
    /// [`Shape`](mathmux::ErrorKind::Shape) unless that is a place for each rank.
    pub fn with_shape(&self, rows: usize, cols: usize) -> Result<Grid> {
        self.collective("Grid::with_shape", (rows, cols), || {
            ensure!(
                rows.checked_mul(cols) == Some(self.size()),
                Shape,
                "{} ranks do not make a {rows}×{cols} grid",
                self.size()
            );
            Ok(())
        })?;
        let Team { scalapack, context: of_team, .. } = *self.team();
        let context =
            *self.communicator.contexts.borrow_mut().entry([rows, cols]).or_insert_with(|| {
                const COMMUNICATOR_OF_CONTEXT: i32 = 10;
                let mut context = 0;
                // SAFETY: all ranks are here, with one shape that holds exactly them.
                unsafe {
                    (scalapack.blacs.blacs_get_)(&of_team, &COMMUNICATOR_OF_CONTEXT, &mut context);
                    (scalapack.blacs.blacs_gridinit_)(
                        &mut context,
                        &b'R',
                        &(rows as i32),
                        &(cols as i32),
                    );
                }
                context
            });
        Ok(Grid {
            communicator: self.communicator.clone(),
            context,
            shape: [rows, cols],
            block: self.block,
        })
    }

    /// The same grid with blocks of this order.
    ///
    /// # Errors
    /// [`InvalidArgument`](mathmux::ErrorKind::InvalidArgument) unless it is from 1 to [`MAX_BLOCK`](Self::MAX_BLOCK).
    pub fn with_block(&self, block: usize) -> Result<Grid> {
        self.collective("Grid::with_block", block, || {
            ensure!(
                (1..=Grid::MAX_BLOCK).contains(&block),
                InvalidArgument,
                "the block is {block}, and not from 1 to {}",
                Grid::MAX_BLOCK
            );
            Ok(Grid { communicator: self.communicator.clone(), block, ..*self })
        })
    }

    /// Frees what MPI holds for a grid from [`from_communicator`](Self::from_communicator). Otherwise that lasts until MPI
    /// ends, which matters only to a program that makes hundreds. The world's grids are kept and used again.
    ///
    /// # Errors
    /// [`InvalidArgument`](mathmux::ErrorKind::InvalidArgument) while a matrix or another grid has these ranks.
    pub fn close(self) -> Result<()> {
        let is_world = WORLD
            .with(|world| world.get().is_some_and(|world| Rc::ptr_eq(world, &self.communicator)));
        self.collective("Grid::close", (), || {
            ensure!(
                is_world || Rc::strong_count(&self.communicator) == 1,
                InvalidArgument,
                "a matrix or another grid still has these ranks"
            );
            Ok(())
        })?;
        for context in self.communicator.contexts.borrow().values().filter(|_| !is_world) {
            // SAFETY: all ranks are here, and nothing else has the context.
            unsafe { (self.team().scalapack.blacs.blacs_gridexit_)(context) };
        }
        Ok(())
    }

    /// Makes one rank's error that of all. Use it for what can fail on some ranks only, such as reading a file.
    ///
    /// # Errors
    /// That of the first rank that has one.
    pub fn agree<V>(&self, result: Result<V>) -> Result<V> {
        self.team().agree("agree", result)
    }

    /// The number of this process, from zero.
    pub fn rank(&self) -> usize {
        self.team().rank
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.team().size
    }

    /// The number of rows of ranks.
    pub fn rows(&self) -> usize {
        self.shape[0]
    }

    /// The number of columns of ranks.
    pub fn cols(&self) -> usize {
        self.shape[1]
    }

    /// The order of a block.
    pub fn block(&self) -> usize {
        self.block
    }

    /// The ScaLAPACK on which it runs.
    pub fn installation(&self) -> &Installation {
        &self.team().scalapack.installation
    }

    pub(crate) fn team(&self) -> &Team {
        &self.communicator.team
    }

    pub(crate) fn context(&self) -> i32 {
        self.context
    }

    /// The row and the column of a rank.
    pub(crate) fn place_of(&self, rank: usize) -> [usize; 2] {
        [rank / self.cols(), rank % self.cols()]
    }

    pub(crate) fn has_ranks_of(&self, other: &Grid) -> bool {
        Rc::ptr_eq(&self.communicator, &other.communicator)
    }

    /// Begins a routine: runs this rank's checks and allocations, and goes on only if all ranks can.
    pub(crate) fn collective<V>(
        &self,
        routine: &str,
        arguments: impl Hash,
        local: impl FnOnce() -> Result<V>,
    ) -> Result<V> {
        self.team()
            .agree((routine, arguments), local().map_err(|error| error::within(routine, error)))
    }

    /// The same for a routine that goes on with `body`, whose errors are the same on all ranks.
    pub(crate) fn routine<V>(
        &self,
        routine: &str,
        arguments: impl Hash,
        checks: impl FnOnce() -> Result<()>,
        body: impl FnOnce() -> Result<V>,
    ) -> Result<V> {
        self.collective(routine, arguments, checks)?;
        body().map_err(|error| error::within(routine, error))
    }
}

impl Communicator {
    fn new(team: Team) -> Rc<Communicator> {
        Rc::new(Communicator {
            team,
            contexts: RefCell::new([([1, team.size], team.context)].into()),
        })
    }
}

impl Drop for Grid {
    /// The other ranks would wait for one that panics, or its unwinding would wait for them.
    fn drop(&mut self) {
        const PANIC_STATUS: i32 = 101;
        let team = self.team();
        if std::thread::panicking()
            && team.size > 1
            && runtime::check_not_finalized(team.scalapack).is_ok()
        {
            // SAFETY: MPI runs, and this is the thread that calls it.
            unsafe { (team.scalapack.blacs.blacs_abort_)(&team.context, &PANIC_STATUS) };
        }
    }
}

impl PartialEq for Grid {
    fn eq(&self, other: &Grid) -> bool {
        self.has_ranks_of(other) && (self.shape, self.block) == (other.shape, other.block)
    }
}

impl Eq for Grid {}

impl Hash for Grid {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.shape, self.block).hash(state);
    }
}

impl fmt::Debug for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a {}×{} grid with blocks of {}", self.rows(), self.cols(), self.block)
    }
}
