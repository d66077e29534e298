//! Element-wise expressions, as backends receive them.
//!
//! A [`Program`] is a list of steps, each of which computes one value from earlier ones. [`Evaluate`]
//! runs it at every place of its operands.

mod complex;
mod functions;
mod program;

use crate::elementwise::Reduction;
use crate::{ElementType, Form, Key, Operands, RawView, Routine, Slot};
use smallvec::SmallVec;

pub use functions::Operation;
pub use program::{Argument, Literal, Node, Program, Step, Value};

/// The most views that a program reads. With the numbers, they fit the 2 KiB of arguments that every
/// GPU gives a kernel.
pub const MOST_INPUTS: usize = 16;
/// The most numbers that a program holds.
pub const MOST_NUMBERS: usize = 48;
/// The most steps of a program.
pub const MOST_STEPS: usize = 512;

/// What a [`Node::Input`] reads.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    /// An operand with the call's shape. It is the output itself, or does not overlap it.
    View(RawView),
    /// The same value everywhere.
    Constant(Slot),
}

/// The call that sets `z` to a program's last value, or to a reduction of that.
///
/// Backends receive only those whose inputs have the types of their steps, whose `shape` is not
/// empty, and whose `z` has the result's type and is not conjugated.
#[derive(Clone, Debug)]
pub struct Evaluate {
    /// What is computed, which is [finished](Program::finish).
    pub program: Program,
    /// One for each of its inputs.
    pub inputs: SmallVec<[Source; 3]>,
    /// The places at which it is computed.
    pub shape: [usize; 3],
    /// How the values are joined along each axis on which `z` has extent 1. They are taken in the
    /// order in which that reduction's own call would take a dense copy of them.
    pub reduction: Option<Reduction>,
    /// The output.
    pub z: RawView,
}

impl Evaluate {
    /// Where tables keep the calls with an output of this type.
    pub const fn key(ty: ElementType) -> Key {
        Key { routine: Routine::Arithmetic, types: crate::Types::new(ty, ty) }
    }

    /// The values as if they were dense memory at address zero, so that an address tells a place.
    pub fn values(&self) -> RawView {
        RawView::dense(
            std::ptr::null_mut(),
            self.program.result_type(),
            self.shape,
            self.z.on_device,
        )
    }
}

// SAFETY: it shows every view among the inputs, in their order, and then the output.
unsafe impl Operands for Evaluate {
    fn for_each(&mut self, visit: &mut dyn FnMut(&mut RawView, Form)) {
        for source in &mut self.inputs {
            if let Source::View(view) = source {
                visit(view, Form::Any);
            }
        }
        visit(&mut self.z, Form::Any);
    }
}
