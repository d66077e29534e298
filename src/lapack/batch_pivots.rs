//! The pivots of a batch of LU factorizations.

use super::lu::swaps_of;
use super::{BatchStatus, Pivots, check_system};
use crate::memory::{BatchSwaps, list};
use crate::{Batch, BatchRef, Queue, Result, Scalar, Vector};
use mathmux_api::{Input, RawView, RowSwaps, Shape, ensure, error, memory};
use std::fmt::{self, Debug};
use std::sync::Arc;

/// The row exchanges of a batch of LU factorizations. They stay on the device that made them.
pub struct BatchPivots {
    swaps: BatchSwaps,
    info: Arc<Vector<i32>>,
    shape: [usize; 3],
    /// The matrices, in order, whose pivots are from [`Pivots::from_swaps`]. Their `info` is zero,
    /// and only their factors can tell whether they are singular.
    foreign: Arc<Vec<usize>>,
}

impl BatchPivots {
    /// What a factorization of matrices of this shape has left.
    pub(super) fn new(swaps: BatchSwaps, info: Vector<i32>, shape: [usize; 3]) -> BatchPivots {
        BatchPivots { swaps, info: Arc::new(info), shape, foreign: Arc::default() }
    }

    /// Pivots of matrices of one shape, for use on this queue.
    ///
    /// # Errors
    /// [`Shape`](crate::ErrorKind::Shape) if the shapes differ.
    pub fn from_pivots(q: &Queue, pivots: &[Pivots]) -> Result<BatchPivots> {
        q.entry_point("BatchPivots::from_pivots", || {
            let [rows, cols, _] = pivots.first().map_or([0; 3], |first| first.shape);
            if let Some(k) = pivots.iter().position(|other| other.shape != pivots[0].shape) {
                let (first, other) = (Shape(pivots[0].shape), Shape(pivots[k].shape));
                return Err(error!(
                    Shape,
                    "pivots 0 are of a {first} matrix, and pivots {k} of a {other} one"
                ));
            }
            let shape = [rows, cols, pivots.len()];
            let swaps = BatchSwaps::from_fn(q, shape, |k, i| pivots[k].swaps[i])?;
            let info = Vector::from_fn(q, pivots.len(), |k| {
                pivots[k].first_zero().map_or(0, |zero| zero as i32 + 1)
            })?;
            let mut foreign = Vec::new();
            for (k, pivots) in pivots.iter().enumerate() {
                if !pivots.knows_zeros {
                    list::push(&mut foreign, k)?;
                }
            }
            Ok(BatchPivots { foreign: Arc::new(foreign), ..BatchPivots::new(swaps, info, shape) })
        })
    }

    /// Each matrix's pivots, on the host, once the work on them is done.
    ///
    /// # Errors
    /// If the host's memory cannot be had, or the device has failed.
    pub fn to_vec(&self) -> Result<Vec<Pivots>> {
        let (q, len) = (self.info.queue(), self.shape[0].min(self.shape[1]));
        q.entry_point("BatchPivots::to_vec", || {
            let swaps = self.swaps.to_vec(q)?;
            let each = |(k, info)| {
                let swaps = &swaps[k * len..][..len];
                if self.foreign.binary_search(&k).is_ok() {
                    Pivots::from_swaps(&memory::collect(swaps.iter().map(|&row| row as usize - 1))?)
                } else {
                    Pivots::reported(swaps_of(swaps.iter().copied())?, info, self.shape)
                }
            };
            list::collect(self.info.to_vec()?.into_iter().enumerate().map(each))
        })
    }

    /// Which matrices their factorization found [`Singular`](crate::ErrorKind::Singular). Pivots
    /// from [`Pivots::from_swaps`] do not say, but [`getrs_batch`](super::getrs_batch) and
    /// [`getri_batch`](super::getri_batch) then do.
    pub fn status(&self) -> BatchStatus {
        BatchStatus::pending("getrf_batch", self.info.clone(), error::singular, None)
    }

    /// Which of these factors are singular, as they are now. This does not wait for a GPU.
    pub(super) fn status_of<T: Scalar>(
        &self,
        q: &Queue,
        routine: &'static str,
        lu: Input<T>,
    ) -> Result<BatchStatus> {
        let (info, foreign, n) = (self.info.clone(), self.foreign.clone(), lu.rows());
        if foreign.is_empty() || lu.is_empty() {
            return Ok(BatchStatus::pending(routine, info, error::singular, None));
        }
        let beside_lu = if lu.on_device { q } else { q.host() };
        let diagonals = Batch::from_view(beside_lu, BatchRef::new(lu.diagonal()))?;
        let read_info = move || {
            let (mut info, diagonals) = (info.to_vec()?, diagonals.to_vec()?);
            for &k in foreign.iter() {
                let zero = diagonals[k * n..][..n].iter().position(T::is_zero);
                info[k] = zero.map_or(0, |zero| zero as i32 + 1);
            }
            Ok(info)
        };
        Ok(BatchStatus::deferred(routine, q, read_info, error::singular))
    }

    /// The operand, if these are the pivots of square factors that `b` fits.
    pub(crate) fn accept(
        &self,
        q: &Queue,
        lu: &RawView,
        b: Option<&RawView>,
    ) -> Result<RowSwaps<'_>> {
        check_system("lu", lu, b)?;
        let fits = self.shape == lu.shape || self.shape[2] == 0 && lu.count() == 0;
        ensure!(
            fits,
            Shape,
            "`lu` is {}, and `pivots` are of {}",
            Shape(lu.shape),
            Shape(self.shape)
        );
        self.swaps.operand(q)
    }
}

impl Debug for BatchPivots {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "BatchPivots({} on {})", Shape(self.shape), self.info.queue().device().selector)
    }
}
