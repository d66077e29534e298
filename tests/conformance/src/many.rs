//! One description of a routine's problems, run singly, as batches and as groups.

use crate::Outcome;
use crate::grid::Grid;
use crate::stored::{Operand, Stored};
use crate::trial::{SMALL, Trial};
use mathmux::Queue;
use std::fmt::Debug;

/// Judges the operands after a call.
pub type Check<const N: usize> = Box<dyn Fn([&Grid; N]) -> Outcome>;

/// A routine's problems. `P` holds the sizes, flags and factors of one.
pub struct Problems<P, const N: usize> {
    /// Each with its number of multiply-adds.
    pub list: Vec<(usize, P)>,
    /// Draws the operands, the first through [`Trial::leading`].
    pub make: fn(&mut Trial<'_>, P) -> ([Operand; N], Check<N>),
}

type Call<'a, P, const N: usize> = &'a dyn Fn(&Queue, P, &mut [Stored; N]) -> mathmux::Result<()>;

impl<P: Copy + Debug, const N: usize> Problems<P, N> {
    pub fn singly(self, t: &mut Trial<'_>, call: Call<'_, P, N>) -> Outcome {
        for (work, p) in self.list {
            let (operands, check) = (self.make)(t, p);
            t.sweep(
                format!("{p:?}"),
                work,
                operands,
                |q, stored| call(q, p, stored),
                |(), grids| check(grids),
            )?;
        }
        Ok(())
    }

    /// Batches of 3, and in turn of 1, 3 that share their first input, and 40.
    pub fn batched(self, t: &mut Trial<'_>, call: Call<'_, P, N>) -> Outcome {
        for (index, (work, p)) in
            self.list.into_iter().enumerate().filter(|(_, (work, _))| *work < 50_000)
        {
            let (count, shares) =
                [(3, false), (3, true), (if work < 30 { 40 } else { 1 }, false)][index % 3];
            t.repeats_leading = shares && N > 1;
            let (problems, checks): (Vec<_>, Vec<_>) =
                (0..count).map(|_| (self.make)(t, p)).unzip();
            let given = |at: usize| if t.repeats_leading && at == 0 { 1 } else { count };
            let stack = |at: usize| {
                Operand::stacked(problems[..given(at)].iter().map(|all| all[at].clone()).collect())
            };
            let (label, operands) =
                (format!("{count} of {p:?}, sharing: {shares}"), std::array::from_fn(stack));
            let check = |(), batches: [&[Grid]; N]| {
                let mut each = checks.iter().enumerate();
                each.try_for_each(|(k, check)| {
                    check(batches.map(|batch| &batch[k.min(batch.len() - 1)]))
                })
            };
            // The single routine has tried every combination of layouts on the same code.
            t.sweep_batches(
                label,
                if index % 7 == 0 { work } else { SMALL + 1 },
                operands,
                |q, stored| call(q, p, stored),
                check,
            )?;
        }
        Ok(())
    }

    /// Groups that each mix sizes from all over the list.
    pub fn grouped(
        self,
        t: &mut Trial<'_>,
        call: &dyn Fn(&Queue, Vec<(P, &mut [Stored; N])>) -> mathmux::Result<()>,
    ) -> Outcome {
        let all: Vec<P> =
            self.list.iter().filter(|(work, _)| *work < 50_000).map(|&(_, p)| p).collect();
        let (q, groups) = (t.q, all.len().div_ceil(9));
        call(q, Vec::new())?;
        for first in 0..groups {
            let group: Vec<P> = all[first..].iter().copied().step_by(groups).collect();
            let (operands, checks): (Vec<_>, Vec<_>) =
                group.iter().map(|&p| (self.make)(t, p)).unzip();
            t.each_storage(
                &format!("{group:?}"),
                usize::MAX,
                operands.as_flattened(),
                &|stored| {
                    call(q, group.iter().copied().zip(stored.as_chunks_mut().0).collect())?;
                    let results = stored.iter().map(Stored::result).collect::<Outcome<Vec<_>>>()?;
                    let mut each = checks.iter().zip(results.chunks(N));
                    each.try_for_each(|(check, grids)| {
                        check(std::array::from_fn(|at| &grids[at][0]))
                    })
                },
            )?;
        }
        Ok(())
    }
}

/// Defines a routine's cases. The arguments are written once, with `m`, `v`, `m_mut` and `v_mut`
/// standing for the operand as a matrix or a vector, or as a batch in the batched form.
macro_rules! forms {
    ($problems:expr; $single:ident $($batch:ident $($group:ident)?)?; |$p:pat_param, $operands:pat_param| $arguments:tt) => {
        pub fn $single<T: Field>(t: &mut Trial<'_>) -> Outcome {
            $problems(t).singly(t, &|q, $p, $operands| $crate::many::forms!(@call one $single q $arguments))
        }
        $(
            pub fn $batch<T: Field>(t: &mut Trial<'_>) -> Outcome {
                $problems(t).batched(t, &|q, $p, $operands| $crate::many::forms!(@call many $batch q $arguments))
            }
            $(
                pub fn $group<T: Field>(t: &mut Trial<'_>) -> Outcome {
                    $problems(t).grouped(t, &|q, all| {
                        blas::$group::<T>(q, all.into_iter().map(|($p, $operands)| {
                            use $crate::many::one::*;
                            $arguments
                        }))
                    })
                }
            )?
        )?
    };
    (@call $views:ident $name:ident $q:ident ($($argument:expr),*)) => {{
        use $crate::many::$views::*;
        blas::$name::<T>($q, $($argument),*)
    }};
}
pub(crate) use forms;

macro_rules! views {
    ($($module:ident: $($name:ident($Stored:ty) $method:ident $View:ident),*;)*) => {$(
        pub mod $module {
            use crate::stored::Stored;
            $(
                pub fn $name<'a, T: mathmux::Element>(stored: $Stored) -> mathmux::$View<'a, T> {
                    stored.$method()
                }
            )*
        }
    )*};
}

views! {
    one: m(&'a Stored) mat MatRef, v(&'a Stored) vec VecRef,
        m_mut(&'a mut Stored) mat_mut MatMut, v_mut(&'a mut Stored) vec_mut VecMut;
    many: m(&'a Stored) batch BatchRef, v(&'a Stored) batch BatchRef,
        m_mut(&'a mut Stored) batch_mut BatchMut, v_mut(&'a mut Stored) batch_mut BatchMut;
}
