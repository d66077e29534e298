//! One run of a case: its data, its sizes, and the sweep over the ways to store operands.

use crate::fenced::Edge;
use crate::grid::{Grid, Number, ONE, ZERO};
use crate::stored::{Operand, Order, Place, Storage, Stored};
use crate::{Case, Effort, Outcome};
use mathmux::{Queue, c64};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

/// Up to this many multiply-adds, every combination of order and conjugation is tried.
pub const SMALL: usize = 500;

/// As the work of a problem, this has it stored in just one way, by chance.
pub const ONCE: usize = usize::MAX;

pub struct Trial<'a> {
    pub q: &'a Queue,
    pub selector: &'a str,
    pub effort: Effort,
    rng: SmallRng,
    /// Draws the places in host memory, so that a case's data does not depend on them.
    host_rng: SmallRng,
    /// Whether [`leading`](Self::leading) gives the same values each time.
    pub repeats_leading: bool,
    /// What was being tried, for a failure's message.
    pub context: String,
}

impl<'a> Trial<'a> {
    pub fn new(q: &'a Queue, selector: &'a str, effort: Effort, case: &Case) -> Self {
        let letters = case.name.bytes().chain(case.types.bytes());
        let seed =
            letters.fold(0_u64, |seed, letter| seed.wrapping_mul(131).wrapping_add(letter.into()));
        Trial {
            q,
            selector,
            effort,
            rng: SmallRng::seed_from_u64(seed),
            host_rng: SmallRng::seed_from_u64(!seed),
            repeats_leading: false,
            context: String::new(),
        }
    }

    /// Another queue on the same device.
    pub fn sibling(&self) -> Outcome<Queue> {
        Ok(Queue::open(self.selector)?)
    }

    /// Values of type `T` in (−1, 1), or integers over a byte's range.
    pub fn random<T: Number>(&mut self, rows: usize, cols: usize) -> Grid {
        let scale = if T::EPSILON == 0.0 { 128.0 } else { 1.0 };
        let mut part = || self.rng.random_range(-scale..scale);
        Grid::from_fn(rows, cols, |_, _| c64::new(part(), part())).rounded::<T>()
    }

    /// [`random`](Self::random) for a problem's first operand, which a batch may broadcast.
    pub fn leading<T: Number>(&mut self, rows: usize, cols: usize) -> Grid {
        if !self.repeats_leading {
            return self.random::<T>(rows, cols);
        }
        let rest = std::mem::replace(&mut self.rng, SmallRng::seed_from_u64(0));
        let grid = self.random::<T>(rows, cols);
        self.rng = rest;
        grid
    }

    /// A value of type `T` that is not special.
    pub fn scalar<T: Number>(&mut self) -> c64 {
        T::narrow(self.random::<T>(1, 1).values[0] - 1.5).widen()
    }

    /// Pairs of `alpha` and `beta`. Small problems get the special ones too.
    pub fn factors<T: Number>(&mut self, work: usize) -> Vec<(c64, c64)> {
        let (alpha, beta) = (self.scalar::<T>(), self.scalar::<T>());
        let all = [(alpha, beta), (alpha, ZERO), (ONE, ONE), (ZERO, beta), (ZERO, ZERO)];
        all[..if work <= SMALL { 5 } else { 2 }].to_vec()
    }

    fn sizes<S: Copy>(&self, usual: &[S], large: &[S]) -> Vec<S> {
        [usual, if self.effort == Effort::Full { large } else { &[] }].concat()
    }

    /// Lengths for vector routines.
    pub fn lengths(&self) -> Vec<usize> {
        self.sizes(&[0, 1, 2, 7, 33, 1001, 40_003], &[2_000_003])
    }

    /// Orders of square matrices.
    pub fn orders(&self) -> Vec<usize> {
        self.sizes(&[0, 1, 2, 5, 17, 70, 165], &[523])
    }

    /// Rows and columns.
    pub fn shapes(&self) -> Vec<[usize; 2]> {
        let usual = [
            [0, 0],
            [0, 3],
            [3, 0],
            [1, 1],
            [1, 4],
            [4, 1],
            [3, 3],
            [9, 6],
            [17, 35],
            [170, 61],
            [58, 180],
            [6, 3],
        ];
        self.sizes(&usual, &[[530, 301], [290, 515]])
    }

    /// Rows and columns for level 3, whose flags multiply the work.
    pub fn panels(&self) -> Vec<[usize; 2]> {
        self.sizes(
            &[[0, 3], [3, 0], [1, 1], [1, 4], [4, 1], [3, 5], [17, 12], [97, 35], [34, 70]],
            &[[400, 290]],
        )
    }

    /// `m`, `n` and `k` of a product.
    pub fn products(&self) -> Vec<[usize; 3]> {
        let usual = [
            [0, 2, 3],
            [2, 0, 3],
            [2, 3, 0],
            [1, 1, 1],
            [1, 4, 3],
            [4, 1, 3],
            [3, 4, 1],
            [4, 4, 4],
            [7, 5, 9],
            [17, 33, 20],
            [130, 75, 270],
        ];
        self.sizes(&usual, &[[520, 400, 600]])
    }

    /// Stores the operands in many ways, and each time runs `call`, sees that only outputs
    /// changed, and gives `check` the call's result and each operand's first matrix.
    pub fn sweep<const N: usize, R>(
        &mut self,
        label: String,
        work: usize,
        operands: [Operand; N],
        call: impl Fn(&Queue, &mut [Stored; N]) -> mathmux::Result<R>,
        check: impl Fn(R, [&Grid; N]) -> Outcome,
    ) -> Outcome {
        self.sweep_batches(label, work, operands, call, |result, all| {
            check(result, all.map(|batch| &batch[0]))
        })
    }

    /// [`sweep`](Self::sweep), with all the matrices of each operand.
    pub fn sweep_batches<const N: usize, R>(
        &mut self,
        label: String,
        work: usize,
        operands: [Operand; N],
        call: impl Fn(&Queue, &mut [Stored; N]) -> mathmux::Result<R>,
        check: impl Fn(R, [&[Grid]; N]) -> Outcome,
    ) -> Outcome {
        let q = self.q;
        self.each_storage(&label, work, &operands, &|stored| {
            let result = call(q, stored.try_into().expect("one for each operand"))?;
            let matrices = results(stored)?;
            check(result, std::array::from_fn(|index| &matrices[index][..]))
        })
    }

    pub fn each_storage(
        &mut self,
        label: &str,
        work: usize,
        operands: &[Operand],
        attempt: &dyn Fn(&mut [Stored]) -> Outcome,
    ) -> Outcome {
        for storages in self.storages(work, operands) {
            let stored = operands
                .iter()
                .zip(&storages)
                .map(|(operand, &way)| Stored::new(self.q, operand, way));
            let outcome =
                stored.collect::<Outcome<Vec<_>>>().and_then(|mut stored| attempt(&mut stored));
            outcome.inspect_err(|_| {
                self.context = format!("\n  in {label}\n  stored as {storages:?}")
            })?;
        }
        Ok(())
    }

    fn storages(&mut self, work: usize, operands: &[Operand]) -> Vec<Vec<Storage>> {
        let may_conjugate = |operand: &Operand| operand.is_complex && !operand.is_output;
        let plain = |(order, place)| {
            vec![Storage { order, padded: false, conjugated: false, place }; operands.len()]
        };
        let [starts, ends] = [Edge::Start, Edge::End].map(Place::Fenced);
        let mut all = vec![plain((Order::Columns, Place::Owned)), plain((Order::Rows, ends))];
        if work <= SMALL {
            let mut combinations = vec![Vec::new()];
            for operand in operands {
                let ways = [
                    (Order::Columns, false),
                    (Order::Rows, false),
                    (Order::Columns, true),
                    (Order::Rows, true),
                ];
                let mut longer = Vec::new();
                for start in &combinations {
                    for &(order, conjugated) in &ways[..if may_conjugate(operand) { 4 } else { 2 }]
                    {
                        let way = Storage {
                            order,
                            conjugated,
                            padded: self.rng.random(),
                            place: self.any_place(),
                        };
                        longer.push([start.as_slice(), &[way]].concat());
                    }
                }
                combinations = longer;
            }
            all.extend(combinations);
        }
        for _ in 0..if work <= SMALL { 4 } else { 1 } {
            use Order::*;
            let any = |operand: &Operand| Storage {
                order: *[Columns, Rows, Scattered, Reversed, Mirrored, Interleaved]
                    .choose(&mut self.rng)
                    .expect("not empty"),
                padded: self.rng.random(),
                conjugated: may_conjugate(operand) && self.rng.random(),
                place: self.any_place(),
            };
            all.push(operands.iter().map(any).collect());
        }
        if work == ONCE {
            return vec![all.swap_remove(self.rng.random_range(0..3))];
        }
        // These reach a library as they are: matrices by columns, and vectors with any increment.
        all.push(plain((Order::Columns, ends)));
        if work <= SMALL {
            let more =
                [(Order::Columns, starts), (Order::Scattered, ends), (Order::Reversed, starts)];
            all.extend(more.map(plain));
        }
        all
    }

    /// Owned memory half of the time.
    fn any_place(&mut self) -> Place {
        let on_host = [Place::Host, Place::Fenced(Edge::Start), Place::Fenced(Edge::End)];
        match self.rng.random() {
            true => Place::Owned,
            false => *on_host.choose(&mut self.host_rng).expect("not empty"),
        }
    }
}

fn results(stored: &[Stored]) -> Outcome<Vec<Vec<Grid>>> {
    stored.iter().map(Stored::result).collect()
}
