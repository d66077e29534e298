//! Expressions. Each step is a plain loop over a run that stays in the cache.

use super::chunks::{Buffer, CHUNK, Few, each_chunk};
use super::convert::convert_run;
use super::functions::{self, Loop};
use super::reduction;
use crate::{Kernels, Pool};
use mathmux_api::expression::{Evaluate, Node, Source, Step};
use mathmux_api::{ElementType, RawView, Result, Route, Slot, downcast};
use smallvec::{SmallVec, smallvec};
use std::ops::Range;

pub(super) fn register(kernels: &mut Kernels) {
    for &ty in ElementType::ALL {
        // SAFETY: an entry is only run with a valid call.
        kernels.0.add_dyn(Evaluate::key(ty), Route::Kernel, |pool, call, _| unsafe {
            evaluate(pool, downcast(call))
        });
    }
}

/// Where the run of a value is.
#[derive(Clone, Copy)]
enum Place {
    /// In the input with this number, whose elements have this size.
    Input(usize, usize),
    /// In a spare buffer.
    Spare(usize),
    /// In the output, whose elements have this size.
    Output(usize),
}

#[derive(Clone, Copy)]
enum Work {
    Loop(Loop),
    Cast(ElementType, ElementType),
}

/// A step that computes, with its arguments' places and its own.
struct Instruction {
    work: Work,
    sources: [Place; 3],
    target: Place,
}

/// A program, made ready to run.
struct Machine {
    instructions: SmallVec<[Instruction; 1]>,
    spare_buffers: usize,
}

impl Machine {
    /// Adds a view to `views` for each input and number.
    fn new(call: &Evaluate, views: &mut Few<RawView>) -> Machine {
        let steps = call.program.steps();
        let mut last_reader: SmallVec<[usize; 8]> = smallvec![0; steps.len()];
        for (at, step) in steps.iter().enumerate() {
            step.node.arguments().iter().for_each(|value| last_reader[value.index()] = at);
        }
        // The last step that reads each spare buffer.
        let mut busy_until: SmallVec<[usize; 8]> = SmallVec::new();
        let (mut places, mut instructions) = (SmallVec::<[Place; 8]>::new(), SmallVec::new());
        for (at, &Step { ty, node }) in steps.iter().enumerate() {
            let repeated = |slot: &Slot| {
                RawView::dense(std::ptr::from_ref(slot).cast_mut().cast(), ty, [1; 3], false)
                    .broadcast(call.shape)
            };
            let mut read = |view| {
                places.push(Place::Input(views.len() - 1, ty.size()));
                views.push(view);
            };
            let work = match node {
                Node::Input(index) => {
                    read(match &call.inputs[index as usize] {
                        Source::View(view) => *view,
                        Source::Constant(slot) => repeated(slot),
                    });
                    continue;
                }
                Node::Number(index) => {
                    read(repeated(&call.program.numbers()[index as usize]));
                    continue;
                }
                Node::Apply(operation, [x, ..]) => {
                    Work::Loop(functions::function(operation, call.program.type_of(x)))
                }
                Node::Cast(x) => Work::Cast(call.program.type_of(x), ty),
                Node::Complex(_) => Work::Loop(functions::complex(ty)),
            };
            let target = if at + 1 == steps.len() {
                Place::Output(ty.size())
            } else {
                let free =
                    busy_until.iter().position(|&until| until < at).unwrap_or(busy_until.len());
                busy_until.resize(busy_until.len().max(free + 1), 0);
                busy_until[free] = last_reader[at];
                Place::Spare(free)
            };
            let arguments = node.arguments();
            let sources = [0, 1, 2].map(|n| places[arguments[n.min(arguments.len() - 1)].index()]);
            instructions.push(Instruction { work, sources, target });
            places.push(target);
        }
        Machine { instructions, spare_buffers: busy_until.len() }
    }

    /// # Safety
    /// The views are an output of the program's type and those from [`new`](Self::new), or the same
    /// part of each.
    unsafe fn run(&self, pool: &Pool, views: &mut [RawView]) {
        let kernel = |len: usize, output: *mut u8, inputs: &[*const u8], spare: &mut [Buffer]| {
            let most = if spare.is_empty() { len.max(1) } else { CHUNK };
            let spare = spare.as_mut_ptr();
            for first in (0..len).step_by(most) {
                let address = |place| match place {
                    Place::Input(index, size) => {
                        inputs[index].wrapping_add(first * size).cast_mut()
                    }
                    Place::Spare(index) => spare.wrapping_add(index).cast(),
                    Place::Output(size) => output.wrapping_add(first * size),
                };
                for &Instruction { work, sources, target } in &self.instructions {
                    let (len, to) = (most.min(len - first), address(target));
                    let from = sources.map(|place| address(place).cast_const());
                    // SAFETY: the runs have the step's types, and its target is none of its sources.
                    unsafe {
                        match work {
                            Work::Loop(run) => run(len, to, from),
                            Work::Cast(old, new) if old == new => {
                                to.copy_from(from[0], len * new.size())
                            }
                            Work::Cast(old, new) => {
                                convert_run(0.0, false, len, (old, from[0]), (new, to))
                            }
                        }
                    }
                }
            }
        };
        // SAFETY: the views are a valid call's, in the order that the places count them.
        unsafe { each_chunk(pool, views, self.spare_buffers, &kernel) }
    }
}

/// # Safety
/// The call is valid.
unsafe fn evaluate(pool: &Pool, call: &Evaluate) -> Result<()> {
    let mut views: Few<_> = smallvec![call.z];
    let machine = Machine::new(call, &mut views);
    let Some(reduction) = call.reduction else {
        // SAFETY: `z` has the program's type.
        unsafe { machine.run(pool, &mut views) };
        return Ok(());
    };
    let values = call.values();
    let compute = |range: Range<usize>, mut to: *mut u8| {
        for (corner, shape) in boxes(range, call.shape) {
            let part = |view: &RawView| RawView { origin: view.address(corner), shape, ..*view };
            let mut parts: Few<_> = views.iter().map(part).collect();
            parts[0] = RawView::dense(to, values.ty, shape, false);
            to = to.wrapping_add(parts[0].len() * values.ty.size());
            // SAFETY: the reduction gives room for the range's values.
            unsafe { machine.run(&Pool::alone(), &mut parts) }
        }
    };
    // SAFETY: a valid call's reduction takes the values' type, and gives that of `z`.
    unsafe { reduction::reduce(pool, reduction, values, Some(&compute), call.z) }
}

/// The corners and shapes of the few boxes that make up a range of places, numbered down the columns.
fn boxes(
    mut range: Range<usize>,
    [rows, cols, _]: [usize; 3],
) -> impl Iterator<Item = ([usize; 3], [usize; 3])> {
    std::iter::from_fn(move || {
        let (at, left) = (range.start, range.len());
        let corner @ [i, j, _] = [at % rows, at / rows % cols, at / rows / cols];
        let shape = match left {
            0 => return None,
            _ if i > 0 || left < rows => [left.min(rows - i), 1, 1],
            _ if j > 0 || left < rows * cols => [rows, (left / rows).min(cols - j), 1],
            _ => [rows, cols, left / rows / cols],
        };
        range.start += shape.iter().product::<usize>();
        Some((corner, shape))
    })
}
