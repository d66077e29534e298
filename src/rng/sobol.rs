//! Sobol's quasi-random points.

use super::saved::{Kind, Reader, Writer};
use super::{Engine, sealed};
use crate::{Element, Queue, Result, Vector};
use mathmux_api::calls::Quasirandom;
use mathmux_api::random::{DistributionSpec, SobolPosition};
use mathmux_api::{Input, Output, Shape, ensure};
use mathmux_streams::{Philox, Word};
use sobol::params::JoeKuoD6;
use std::fmt::{self, Debug};
use std::sync::Arc;

/// Sobol's sequence, with the direction numbers of Joe and Kuo (2008), in Gray-code order.
///
/// Each value takes one coordinate, so a column of a matrix is a point, and a vector takes
/// coordinates one after another. The first point is the origin, which a normal distribution turns
/// into its most extreme value: use [`shifted`](Self::shifted) there.
///
/// A fill fails as [`Shape`](crate::ErrorKind::Shape) if it has several columns and they are not
/// points. It fails as [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for gamma, beta and
/// Poisson values, whose rejection would undo the points' evenness.
///
/// ```
/// use mathmux::{MatMut, Queue, rng};
///
/// let mut data = [0.0; 6];
/// let points = MatMut::col_major(&mut data, 2, 3)?;
/// rng::fill(&Queue::new()?, &mut rng::Sobol::new(2)?, &rng::Uniform::new(0.0, 1.0)?, points)?;
/// assert_eq!(data, [0.0, 0.0, 0.5, 0.5, 0.75, 0.25]);
/// # Ok::<(), mathmux::Error>(())
/// ```
#[derive(Clone)]
pub struct Sobol {
    seed: Option<u64>,
    position: SobolPosition,
    table: Arc<[u64]>,
    /// The table on the GPU queue that used it last, so that a further fill need not wait.
    uploaded: Option<Arc<Vector<u64>>>,
}

const MOST_DIMENSIONS: usize = 21_201;

impl Sobol {
    /// The start of the sequence.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless there are 1 to 21,201 dimensions.
    pub fn new(dimensions: usize) -> Result<Self> {
        Self::start("Sobol::new", dimensions, None)
    }

    /// The start of the sequence under a random digital shift. It stays as even, and each point is
    /// uniformly distributed, so the runs of several seeds give an estimate of the error.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn shifted(dimensions: usize, seed: u64) -> Result<Self> {
        Self::start("Sobol::shifted", dimensions, Some(seed))
    }

    fn start(name: &str, dimensions: usize, seed: Option<u64>) -> Result<Self> {
        ensure!(
            (1..=MOST_DIMENSIONS).contains(&dimensions),
            InvalidArgument,
            "{name}: `dimensions` is {dimensions}, and must lie between 1 and {MOST_DIMENSIONS}"
        );
        // Each is a leading part of the next, and much quicker to unpack.
        let parameters =
            if dimensions <= 1000 { JoeKuoD6::standard() } else { JoeKuoD6::extended() };
        let directions = sobol::Sobol::<u64>::init_direction_vals(dimensions, 64, &parameters);
        let columns = (0..64).flat_map(|bit| directions.iter().map(move |row| row[bit]));
        let mut philox = seed.map(Philox::new);
        let shift = |_| philox.as_mut().map_or(0, |p| u64::join(&[p.next_word(), p.next_word()]));
        let table = columns.chain((0..dimensions).map(shift)).collect();
        Ok(Sobol { seed, position: SobolPosition::default(), table, uploaded: None })
    }

    /// The number of coordinates of a point.
    pub fn dimensions(&self) -> usize {
        self.table.len() / SobolPosition::COLUMNS
    }

    /// Moves past this many points, in constant time.
    pub fn skip_points(&mut self, points: u64) {
        self.position.point = self.position.point.wrapping_add(points);
    }

    /// The state as bytes, which every later release restores on any machine.
    pub fn save(&self) -> Vec<u8> {
        let SobolPosition { point, dimension } = self.position;
        let saved = Writer::new(Kind::Sobol).put(self.dimensions() as u32, 4);
        let saved = saved.put(self.seed.is_some(), 1).put(self.seed.unwrap_or(0), 8);
        saved.put(point, 8).put(dimension as u32, 4).finish()
    }

    /// The engine that [`save`](Self::save) wrote.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if the bytes are anything else.
    pub fn restore(bytes: &[u8]) -> Result<Self> {
        let mut saved = Reader::new(Kind::Sobol, bytes, 25)?;
        let (dimensions, is_shifted, seed) =
            (saved.take(4) as usize, saved.take(1), saved.take(8) as u64);
        let position =
            SobolPosition { point: saved.take(8) as u64, dimension: saved.take(4) as usize };
        saved.require(is_shifted <= 1 && position.dimension < dimensions)?;
        Ok(Sobol {
            position,
            ..Self::start("Sobol::restore", dimensions, (is_shifted == 1).then_some(seed))?
        })
    }
}

impl PartialEq for Sobol {
    fn eq(&self, other: &Sobol) -> bool {
        (self.dimensions(), self.seed, self.position)
            == (other.dimensions(), other.seed, other.position)
    }
}

impl Eq for Sobol {}

impl Debug for Sobol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Sobol");
        fields.field("dimensions", &self.dimensions()).field("seed", &self.seed);
        fields.field("position", &self.position).finish()
    }
}

impl Engine for Sobol {}

impl sealed::Engine for Sobol {
    fn write<T: Element>(
        &mut self,
        q: &Queue,
        spec: DistributionSpec,
        out: Output<T>,
    ) -> Result<()> {
        ensure!(
            spec.keeps_order(),
            InvalidArgument,
            "{} values are drawn by rejection, which quasi-random points do not survive",
            spec.name()
        );
        ensure!(
            out.cols() == 1 || out.rows() * T::TYPE.parts() == self.dimensions(),
            Shape,
            "`out` is {}, and each column must be a point of {} coordinates",
            Shape(out.shape),
            self.dimensions()
        );
        let table = match &mut self.uploaded {
            _ if !out.on_device => Input::from_slice(&self.table),
            uploaded => {
                let kept = uploaded.take().filter(|table| table.queue().id() == q.id());
                let table =
                    kept.map_or_else(|| Vector::from_view(q, &*self.table).map(Arc::new), Ok)?;
                uploaded.insert(table).input()
            }
        };
        q.run_or_leave_to_host(Quasirandom { position: self.position, spec, table, out })
    }

    fn advance<T: Element>(&mut self, _: DistributionSpec, elements: u64) {
        let coordinates = u128::from(elements) * T::TYPE.parts() as u128;
        self.position = self.position.skipped(coordinates, self.dimensions());
    }
}
