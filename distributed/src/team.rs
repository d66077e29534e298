//! The ranks of a communicator, and how they agree.

use crate::libraries::Scalapack;
use crate::runtime::check_not_finalized;
use mathmux::{Error, ErrorKind, Result};
use mathmux_api::{ensure, error};
use std::hash::{DefaultHasher, Hash, Hasher};

/// The ranks of a communicator, as a grid of one row. Only the thread that calls MPI has one.
///
/// All that they exchange is numbers in `f64`, which holds the integers below 2⁵³.
#[derive(Clone, Copy)]
pub struct Team {
    pub scalapack: &'static Scalapack,
    pub context: i32,
    pub rank: usize,
    pub size: usize,
}

/// Above every count and every hash that the ranks exchange.
const CEILING: f64 = (1_u64 << 52) as f64;

impl Team {
    /// # Safety
    /// Every rank of the communicator with this Fortran handle and size calls this, on the thread that calls MPI.
    pub unsafe fn new(scalapack: &'static Scalapack, handle: i32, size: i32) -> Team {
        let (mut context, mut rank) = (handle, 0);
        // SAFETY: the grid has exactly the communicator's ranks.
        unsafe {
            (scalapack.blacs.blacs_gridinit_)(&mut context, &b'R', &1, &size);
            (scalapack.blacs.blacs_gridinfo_)(&context, &mut 0, &mut 0, &mut 0, &mut rank);
        }
        Team { scalapack, context, rank: rank as usize, size: size as usize }
    }

    /// Replaces each value by its sum over the ranks.
    pub fn sum(&self, values: &mut [f64]) {
        let (sum, len) = (self.scalapack.blacs.dgsum2d_, values.len() as i32);
        // SAFETY: the values are one column of this length, and the ranks have agreed on the call that sums them.
        unsafe {
            sum(&self.context, &b'A', &b' ', &len, &1, values.as_mut_ptr(), &len.max(1), &-1, &-1)
        };
    }

    /// Replaces each value, which is neither negative nor NaN, by the largest that any rank has.
    pub fn max(&self, values: &mut [f64]) {
        let (max, len) = (self.scalapack.blacs.dgamx2d_, values.len() as i32);
        // SAFETY: as in `sum`. The first −1 asks for no places.
        unsafe {
            max(
                &self.context,
                &b'A',
                &b' ',
                &len,
                &1,
                values.as_mut_ptr(),
                &len.max(1),
                &mut 0,
                &mut 0,
                &-1,
                &-1,
                &-1,
            )
        };
    }

    /// The largest of the ranks' values, which are not negative. It is NaN if any is.
    pub fn largest(&self, value: f64) -> f64 {
        let mut pair = if value.is_nan() { [0.0, 1.0] } else { [value, 0.0] };
        self.max(&mut pair);
        if pair[1] == 0.0 { pair[0] } else { f64::NAN }
    }

    /// The least of the indices that any ranks have.
    pub fn least(&self, index: Option<usize>) -> Option<usize> {
        let found = self.largest(index.map_or(0.0, |index| CEILING - index as f64));
        (found > 0.0).then_some((CEILING - found) as usize)
    }

    /// Gives every rank the values of `root`.
    pub fn broadcast(&self, root: usize, values: &mut [f64]) {
        if self.rank != root {
            values.fill(0.0);
        }
        self.sum(values);
    }

    /// This rank's result if all have succeeded and describe the `call` alike, and otherwise one error on all.
    pub fn agree<V>(&self, call: impl Hash, result: Result<V>) -> Result<V> {
        check_not_finalized(self.scalapack)?;
        let mut hasher = DefaultHasher::new();
        call.hash(&mut hasher);
        let poll = self.poll(Some((hasher.finish() >> 12) as f64), result.is_err());
        if let Some(rank) = poll.first_ended {
            return Err(error!(InvalidArgument, "rank {rank} has ended"));
        } else if let Some(rank) = poll.first_failed {
            return Err(self.error_of(rank, result.err()));
        }
        ensure!(
            poll.is_unanimous,
            InvalidArgument,
            "the ranks are in different calls, or give different arguments"
        );
        result
    }

    /// What a rank that has ended answers to one [`agree`](Self::agree) of the others.
    pub fn have_all_ended(&self) -> bool {
        !self.poll(None, false).is_any_running
    }

    fn poll(&self, call: Option<f64>, has_failed: bool) -> Poll {
        let mark = |is_so: bool| if is_so { (self.size - self.rank) as f64 } else { 0.0 };
        let hash = call.unwrap_or_default();
        let mut votes =
            [mark(call.is_none()), mark(has_failed), mark(call.is_some()), hash, CEILING - hash];
        self.max(&mut votes);
        let first = |mark: f64| (mark > 0.0).then_some(self.size - mark as usize);
        Poll {
            first_ended: first(votes[0]),
            first_failed: first(votes[1]),
            is_any_running: votes[2] > 0.0,
            is_unanimous: votes[3] + votes[4] == CEILING,
        }
    }

    /// The error of one rank, on all.
    fn error_of(&self, rank: usize, own: Option<Error>) -> Error {
        let (message, indices) = own
            .as_ref()
            .map(|error| (error.to_string(), indices_of(error.kind())))
            .unwrap_or_default();
        let kind =
            kinds(indices).iter().position(|&kind| Some(kind) == own.as_ref().map(Error::kind));
        let mut header =
            [kind.unwrap_or(0), indices[0], indices[1], message.len()].map(|count| count as f64);
        self.broadcast(rank, &mut header);
        let [kind, first, second, len] = header.map(|count| count as usize);
        let mut bytes: Vec<f64> = message.bytes().map(f64::from).collect();
        bytes.resize(len, 0.0);
        self.broadcast(rank, &mut bytes);
        let bytes: Vec<u8> = bytes.into_iter().map(|byte| byte as u8).collect();
        let error = error::new(kinds([first, second])[kind], String::from_utf8_lossy(&bytes));
        // An error that all have found is not one rank's.
        match self.least(own.is_none().then_some(self.rank)) {
            Some(_) => error::within(format_args!("on rank {rank}"), error),
            None => error,
        }
    }
}

struct Poll {
    first_ended: Option<usize>,
    first_failed: Option<usize>,
    is_any_running: bool,
    is_unanimous: bool,
}

fn indices_of(kind: ErrorKind) -> [usize; 2] {
    use ErrorKind::*;
    match kind {
        Singular { index, .. }
        | NotPositiveDefinite { index, .. }
        | NotConverged { index, .. }
        | InvalidFile { line: index, .. } => [index, 0],
        NotFinite { row, col, .. } => [row, col],
        _ => [0, 0],
    }
}

/// The kinds that an error with these indices can have. The first stands for any that is not listed.
fn kinds([first, second]: [usize; 2]) -> Vec<ErrorKind> {
    use ErrorKind::*;
    let plain = [
        Backend,
        Shape,
        Overlap,
        TooLarge,
        InvalidArgument,
        WrongQueue,
        OutOfMemory,
        InvalidSelector,
        Unavailable,
        Unsupported,
        Io,
        TaskPanicked,
        Forked,
    ];
    let indexed = [
        error::singular(first),
        error::not_positive_definite(first),
        error::not_converged(first),
        error::invalid_file(first, ""),
        error::not_finite("", first, second),
    ];
    plain.into_iter().chain(indexed.iter().map(Error::kind)).collect()
}
