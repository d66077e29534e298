//! What goes wrong on one rank, and an MPI that belongs to the program.

use mathmux::linalg::Norm;
use mathmux::{ErrorKind, Queue, Result, Uplo, rng};
use mathmux_distributed::{DistMatrix, Grid, Mpi, blas, installations, linalg};
use mathmux_loader::{Binding, Library, Places, Search};
use std::fmt::Debug;

/// The kind of an error that names its `cause`, and that all ranks have word for word.
#[track_caller]
fn refusal<V: Debug>(grid: &Grid, outcome: Result<V>, cause: &str) -> ErrorKind {
    let error = outcome.unwrap_err();
    let first = grid.agree::<()>(Err(error.clone())).unwrap_err();
    assert!(
        error.to_string().contains(cause)
            && first.to_string() == error.to_string()
            && first.kind() == error.kind(),
        "{error:?} and {first:?}"
    );
    error.kind()
}

fn strong(
    grid: &Grid,
    n: usize,
    at: impl Fn(usize, usize) -> Option<f64>,
) -> Result<DistMatrix<f64>> {
    DistMatrix::from_fn(grid, n, n, |i, j| {
        at(i, j).unwrap_or(if i == j { 2.0 * n as f64 } else { 1.0 })
    })
}

fn still_solves(grid: &Grid) -> Result<()> {
    let x = linalg::solve(
        &strong(grid, 9, |_, _| None)?,
        &DistMatrix::from_fn(grid, 9, 1, |_, _| 26.0)?,
    )?;
    assert!((linalg::norm(Norm::Frobenius, &x)? - 3.0).abs() < 1e-14);
    Ok(())
}

pub fn errors() -> Result<()> {
    use ErrorKind::*;
    let (q, grid) = (Queue::open("native")?, &Grid::world()?.with_block(3)?);
    let (a, b, zeros) =
        (strong(grid, 12, |_, _| None)?, DistMatrix::zeros(grid, 12, 1)?, |rows, cols| {
            DistMatrix::<f64>::zeros(grid, rows, cols)
        });
    assert_eq!(refusal(grid, linalg::solve(&a, b.t()), "`b` is 1×12"), Shape);
    assert_eq!(refusal(grid, linalg::eigh(Uplo::Lower, &b), "has to be square"), Shape);
    assert_eq!(
        refusal(grid, blas::gemm(1.0, &a, &b, 0.0, &mut zeros(12, 2)?), "`c` is 12×2"),
        Shape
    );
    assert_eq!(
        refusal(grid, linalg::solve(&a, &b.redistribute(&grid.with_block(4)?)?), "redistribute"),
        WrongQueue
    );
    assert_eq!(refusal(grid, grid.with_shape(5, 1), "5×1"), Shape);
    assert_eq!(refusal(grid, grid.with_block(0), "the block is 0"), InvalidArgument);
    assert_eq!(refusal(grid, a.gather(&q, 9), "the root is 9"), InvalidArgument);
    assert_eq!(
        refusal(grid, DistMatrix::<f64>::scatter(grid, 0, None), "gives no matrix"),
        InvalidArgument
    );
    assert_eq!(refusal(grid, zeros(usize::MAX, 1), "dimension"), TooLarge);
    assert_eq!(refusal(grid, zeros(1 << 20, 1 << 20), "2³¹"), TooLarge);
    assert!(
        std::thread::spawn(|| Grid::world().is_err_and(|error| error.kind() == InvalidArgument))
            .join()
            .unwrap()
    );

    let spoiled =
        strong(grid, 12, |i, j| [(10, 4), (7, 4), (2, 9)].contains(&(i, j)).then_some(f64::NAN))?;
    let outcomes = [
        linalg::solve(&spoiled, &b).map(drop),
        linalg::lstsq(&a, &spoiled).map(drop),
        linalg::Qr::new(&spoiled).map(drop),
        linalg::svd(&spoiled).map(drop),
        linalg::eigh(Uplo::Lower, &spoiled).map(drop),
    ];
    for outcome in outcomes {
        assert!(matches!(refusal(grid, outcome, "NaN"), NotFinite { row: 7, col: 4, .. }));
    }
    for norm in [Norm::Frobenius, Norm::One, Norm::Infinity, Norm::Max] {
        assert!(
            linalg::norm(norm, &spoiled)?.is_nan()
                && linalg::norm(norm, &linalg::solve(&a, &spoiled)?)?.is_nan()
        );
    }
    for a in [&spoiled, &strong(grid, 12, |i, j| (i == 7 && j == 7).then_some(-1.0))?] {
        assert!(matches!(
            refusal(grid, linalg::Cholesky::new(Uplo::Lower, a), "pivot 7"),
            NotPositiveDefinite { index: 7, .. }
        ));
    }

    if grid.size() > 1 {
        let is_odd_one = grid.rank() == 1;
        assert_eq!(
            refusal(
                grid,
                linalg::solve(&a, if is_odd_one { b.t() } else { (&b).into() }),
                "on rank 1"
            ),
            Shape
        );
        assert_eq!(
            refusal(grid, zeros(5 + usize::from(is_odd_one), 5), "different"),
            InvalidArgument
        );
        assert_eq!(
            refusal(
                grid,
                if is_odd_one {
                    linalg::svdvals(&a).map(drop)
                } else {
                    linalg::Lu::new(&a).map(drop)
                },
                "different"
            ),
            InvalidArgument
        );
        let (mut engine, normal) =
            (rng::Philox4x32::new(grid.rank() as u64), rng::Normal::new(0.0, 1.0)?);
        assert_eq!(
            refusal(grid, zeros(5, 5)?.fill(&q, &mut engine, &normal), "different"),
            InvalidArgument
        );
        assert_eq!(
            refusal(
                grid,
                grid.agree(Queue::open(if is_odd_one { "abacus" } else { "native" })),
                "abacus"
            ),
            InvalidSelector
        );
    }
    // More than MPICH has communicators.
    for _ in 0..1000 {
        Grid::world()?.with_shape(grid.size(), 1)?.close()?;
    }
    still_solves(grid)
}

/// One rank has room for a matrix, and for ever less of what a routine needs beside it.
pub fn allocation() -> Result<()> {
    let grid = &Grid::world()?;
    still_solves(grid)?;
    let (a, tall) = (strong(grid, 4000, |_, _| None)?, grid.with_shape(2, 1)?);
    for megabytes in [30, 80] {
        let pages: u64 = std::fs::read_to_string("/proc/self/statm")
            .unwrap()
            .split(' ')
            .next()
            .unwrap()
            .parse()
            .unwrap();
        let limit = |bytes| {
            let limit = libc::rlimit {
                rlim_cur: if grid.rank() == 1 { bytes } else { libc::RLIM_INFINITY },
                rlim_max: libc::RLIM_INFINITY,
            };
            // SAFETY: the limit is a valid struct.
            let status = unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) };
            assert_eq!(status, 0);
        };
        limit(pages * 4096 + (megabytes << 20));
        for outcome in [
            linalg::eigh(Uplo::Lower, &a).map(drop),
            a.redistribute(&tall).map(drop),
            a.t().to_matrix().map(drop),
        ] {
            assert_eq!(refusal(grid, outcome, "on rank 1"), ErrorKind::OutOfMemory);
        }
        limit(libc::RLIM_INFINITY);
    }
    still_solves(grid)
}

pub fn early_end() -> Result<()> {
    let grid = Grid::world()?;
    for _ in 0..if grid.rank() == 2 { 0 } else { 2 } {
        assert!(still_solves(&grid).unwrap_err().to_string().contains("rank 2 has ended"));
    }
    Ok(())
}

pub fn panic() -> Result<()> {
    let grid = Grid::world()?;
    DistMatrix::from_fn(&grid, 200, 200, |_, _| {
        if grid.rank() == 2 { panic!("rank 2 gives up") } else { 0.0 }
    })?;
    still_solves(&grid)
}

/// The program starts MPI and splits the world into four ranks and two, as it would with rsmpi.
pub fn communicator() -> Result<()> {
    let (is_open_mpi, search) =
        (installations()[0].mpi == Mpi::OpenMpi, Search::unpinned(&Places::NONE));
    let mpi = Library::open(
        &search.find_named(&[if is_open_mpi { "libmpi.so.40" } else { "libmpich.so.12" }])[0],
        Binding::Global,
    )
    .unwrap();
    // Each argument of these functions is an `int` or a pointer, and so takes one register.
    let call = |name: &str, [a, b, c, d]: [usize; 4]| {
        // SAFETY: each caller gives what the function takes.
        unsafe {
            std::mem::transmute::<usize, extern "C" fn(usize, usize, usize, usize) -> i32>(
                mpi.symbol(name).unwrap(),
            )(a, b, c, d)
        }
    };
    // SAFETY: it fails before the handle is used.
    assert_eq!(unsafe { Grid::from_communicator(0) }.unwrap_err().kind(), ErrorKind::Unavailable);

    call("MPI_Init", [0; 4]);
    let (world, mut rank, mut part) =
        (mpi.symbol("ompi_mpi_comm_world").unwrap_or(0x4400_0000), 0_i32, 0_usize);
    call("MPI_Comm_rank", [world, &raw mut rank as usize, 0, 0]);
    call(
        "MPI_Comm_split",
        [world, (rank % 3 == 0).into(), 6 - rank as usize, &raw mut part as usize],
    );
    let handle = if is_open_mpi { call("MPI_Comm_c2f", [part, 0, 0, 0]) } else { part as i32 };
    for round in 0..if is_open_mpi { 2 } else { 400 } {
        // SAFETY: the communicator is live, and this thread started MPI.
        let grid = unsafe { Grid::from_communicator(handle) }?;
        assert_eq!(
            (grid.size(), grid.rank()),
            [(2, 1), (4, 3), (4, 2), (2, 0), (4, 1), (4, 0)][rank as usize]
        );
        if round == 0 {
            still_solves(&grid.with_block(2)?)?;
            assert_eq!(
                refusal(&grid, grid.clone().close(), "still has"),
                ErrorKind::InvalidArgument
            );
        }
        grid.close()?;
    }
    let grid = Grid::world()?;
    still_solves(&grid)?;
    assert_eq!([call("MPI_Barrier", [world, 0, 0, 0]), call("MPI_Finalize", [0; 4])], [0, 0]);
    assert_eq!(still_solves(&grid).unwrap_err().kind(), ErrorKind::Unavailable);
    Ok(())
}
