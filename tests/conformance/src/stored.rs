//! An operand laid out in memory, with guard elements before, between and after its own, or with an
//! unreadable page right against it.

use crate::fenced::{Edge, Fenced};
use crate::grid::{Grid, Number, POISON, same};
use crate::{Outcome, require};
use mathmux::{BatchMut, BatchRef, Element, MatMut, MatRef, Queue, VecMut, VecRef, Vector, c64};
use std::any::Any;

/// The guards at each end. An odd number, so that operands are not aligned by luck.
const GUARD: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Columns,
    Rows,
    /// Neither stride is 1.
    Scattered,
    /// Every stride is negative.
    Reversed,
    /// By rows, each running backwards.
    Mirrored,
    /// The matrices of a batch take turns, element by element.
    Interleaved,
}

/// One way to store an operand.
#[derive(Clone, Copy, Debug)]
pub struct Storage {
    pub order: Order,
    pub padded: bool,
    /// Stored conjugated, and passed through `conj()`.
    pub conjugated: bool,
    pub place: Place,
}

/// The memory that an operand is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// The queue's own.
    Owned,
    /// A `Vec`.
    Host,
    /// Host memory, with an unreadable page in place of the guards at this edge.
    Fenced(Edge),
}

impl Place {
    /// The number of guards at one edge.
    fn guards(self, edge: Edge) -> usize {
        if self == Place::Fenced(edge) { 0 } else { GUARD }
    }
}

impl Storage {
    fn strides(self, [rows, cols, count]: [usize; 3]) -> [isize; 3] {
        let [m, n, count] = [rows, cols, count].map(|extent| extent.max(1) as isize);
        let pad = if self.padded { 2 } else { 0 };
        let by_columns = [1, m + pad, (m + pad) * n + pad];
        let by_rows = [n + pad, 1, (n + pad) * m + pad];
        match self.order {
            Order::Columns => by_columns,
            Order::Rows => by_rows,
            Order::Scattered => by_columns.map(|stride| 3 * stride),
            Order::Reversed => by_columns.map(|stride| -stride * (1 + pad)),
            Order::Mirrored => [by_rows[0], -1, by_rows[2]],
            Order::Interleaved => [count, count * (m + pad), 1],
        }
    }
}

/// An operand's values, its type, and whether the routine may write it.
#[derive(Clone)]
pub struct Operand {
    matrices: Vec<Grid>,
    shape: [usize; 3],
    pub is_output: bool,
    pub is_complex: bool,
    place: fn(&Queue, &[c64], Place) -> Outcome<Box<dyn Memory>>,
}

pub fn input<T: Number>(grid: &Grid) -> Operand {
    inputs::<T>(grid.rows, grid.cols, std::slice::from_ref(grid))
}

pub fn output<T: Number>(grid: &Grid) -> Operand {
    Operand { is_output: true, ..input::<T>(grid) }
}

pub fn inputs<T: Number>(rows: usize, cols: usize, matrices: &[Grid]) -> Operand {
    Operand {
        matrices: matrices.to_vec(),
        shape: [rows, cols, matrices.len()],
        is_output: false,
        is_complex: T::TYPE.is_complex(),
        place: |q, values, place| {
            let values: Vec<T> = values.iter().map(|&value| T::narrow(value)).collect();
            Ok(Box::new(match place {
                Place::Owned => Typed::Owned(Vector::from_view(q, &values)?),
                Place::Host => Typed::Host(values),
                Place::Fenced(edge) => Typed::Fenced(Fenced::new(&values, edge)?),
            }))
        },
    }
}

impl Operand {
    /// Operands of one shape as a batch.
    pub fn stacked(all: Vec<Operand>) -> Operand {
        let matrices: Vec<Grid> = all.iter().flat_map(|operand| operand.matrices.clone()).collect();
        Operand {
            shape: [all[0].shape[0], all[0].shape[1], matrices.len()],
            matrices,
            ..all[0].clone()
        }
    }
}

pub fn outputs<T: Number>(rows: usize, cols: usize, matrices: &[Grid]) -> Operand {
    Operand { is_output: true, ..inputs::<T>(rows, cols, matrices) }
}

enum Typed<T> {
    Host(Vec<T>),
    Fenced(Fenced<T>),
    Owned(Vector<T>),
}

trait Memory: Any {
    fn read(&self) -> mathmux::Result<Vec<c64>>;

    /// A value as it would be read back.
    fn rounded(&self, value: c64) -> c64;
}

impl<T: Number> Memory for Typed<T> {
    fn read(&self) -> mathmux::Result<Vec<c64>> {
        let widen = |values: &[T]| values.iter().map(|value| value.widen()).collect();
        Ok(match self {
            Typed::Host(values) => widen(values),
            Typed::Fenced(values) => widen(values),
            Typed::Owned(vector) => widen(&vector.to_vec()?),
        })
    }

    fn rounded(&self, value: c64) -> c64 {
        T::narrow(value).widen()
    }
}

/// An operand in memory.
pub struct Stored {
    memory: Box<dyn Memory>,
    before: Vec<c64>,
    shape: [usize; 3],
    strides: [isize; 3],
    /// The number of guards before its lowest address.
    lead: usize,
    origin: usize,
    conjugated: bool,
    is_output: bool,
}

impl Stored {
    pub fn new(q: &Queue, operand: &Operand, storage: Storage) -> Outcome<Stored> {
        let (shape, strides) = (operand.shape, storage.strides(operand.shape));
        let reach = |axis: usize| shape[axis].saturating_sub(1) * strides[axis].unsigned_abs();
        let [lead, tail] = [Edge::Start, Edge::End].map(|edge| storage.place.guards(edge));
        let origin = lead + (0..3).filter(|&axis| strides[axis] < 0).map(reach).sum::<usize>();
        let mut before = vec![POISON; lead + (0..3).map(reach).sum::<usize>() + 1 + tail];
        for (k, grid) in operand.matrices.iter().enumerate() {
            for (at, &value) in grid.values.iter().enumerate() {
                let index = [at % shape[0], at / shape[0], k];
                before[position(origin, strides, index)] =
                    if storage.conjugated { value.conj() } else { value };
            }
        }
        let memory = (operand.place)(q, &before, storage.place)?;
        let (conjugated, is_output) = (storage.conjugated, operand.is_output);
        Ok(Stored { memory, before, shape, strides, lead, origin, conjugated, is_output })
    }

    /// The matrices after a call, once all that it may not write is seen to be as before.
    pub fn result(&self) -> Outcome<Vec<Grid>> {
        let after = self.memory.read()?;
        let mut writable = vec![false; after.len()];
        let [rows, cols, count] = self.shape;
        let mut matrix = |k| {
            Grid::from_fn(rows, cols, |i, j| {
                let at = position(self.origin, self.strides, [i, j, k]);
                writable[at] = self.is_output;
                after[at]
            })
        };
        let matrices = (0..count).map(&mut matrix).collect();
        let changed = (0..after.len())
            .find(|&at| !writable[at] && !same(after[at], self.memory.rounded(self.before[at])));
        let what = if self.is_output { "a guard of an output" } else { "an input or its guard" };
        require!(changed.is_none(), "{what} was written, at {changed:?}");
        Ok(matrices)
    }

    pub fn batch<T: Element>(&self) -> BatchRef<'_, T> {
        let data: VecRef<'_, T> = match (&*self.memory as &dyn Any).downcast_ref().expect(OWN_TYPE)
        {
            Typed::<T>::Host(values) => values.into(),
            Typed::<T>::Fenced(values) => values[..].into(),
            Typed::<T>::Owned(vector) => vector.into(),
        };
        let ([rows, cols, count], [down, across, onward]) = (self.shape, self.strides);
        let view = data
            .slice(self.lead..)
            .and_then(|data| BatchRef::strided(data, count, rows, cols, onward, down, across));
        let view = view.expect(VALID);
        if self.conjugated { view.conj() } else { view }
    }

    pub fn batch_mut<T: Element>(&mut self) -> BatchMut<'_, T> {
        let data: VecMut<'_, T> =
            match (&mut *self.memory as &mut dyn Any).downcast_mut().expect(OWN_TYPE) {
                Typed::<T>::Host(values) => values.into(),
                Typed::<T>::Fenced(values) => (&mut values[..]).into(),
                Typed::<T>::Owned(vector) => vector.into(),
            };
        let ([rows, cols, count], [down, across, onward]) = (self.shape, self.strides);
        let view = data
            .slice_mut(self.lead..)
            .and_then(|data| BatchMut::strided(data, count, rows, cols, onward, down, across));
        view.expect(VALID)
    }

    pub fn mat<T: Element>(&self) -> MatRef<'_, T> {
        self.batch().matrix(0).expect(VALID)
    }

    pub fn mat_mut<T: Element>(&mut self) -> MatMut<'_, T> {
        self.batch_mut().matrix_mut(0).expect(VALID)
    }

    pub fn vec<T: Element>(&self) -> VecRef<'_, T> {
        self.mat().col(0).expect(VALID)
    }

    pub fn vec_mut<T: Element>(&mut self) -> VecMut<'_, T> {
        self.mat_mut().col_mut(0).expect(VALID)
    }
}

const OWN_TYPE: &str = "an operand is viewed as its own type";
const VALID: &str = "the layout is valid";

fn position(origin: usize, strides: [isize; 3], index: [usize; 3]) -> usize {
    origin.wrapping_add_signed((0..3).map(|axis| index[axis] as isize * strides[axis]).sum())
}
