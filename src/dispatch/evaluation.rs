//! An expression on its way to a backend. It has any number of operands, so no call struct can hold them.

use crate::{Element, ElementType, ErrorKind, Queue, Result};
use mathmux_api::calls::raw::{Extreme, Sum, SumOfSquares};
use mathmux_api::elementwise::Reduction;
use mathmux_api::expression::{Argument, Evaluate, Node, Operation, Program, Source, Value};
use mathmux_api::{
    Access, Input, Output, RawOperand, RawView, Shape, Size, Slot, ensure, error, for_types,
};
use smallvec::SmallVec;

/// A program that is being written, and the operands that it has accepted. They stay borrowed for `'a`.
pub struct Evaluation<'a> {
    q: &'a Queue,
    /// Its shape is that of the inputs so far, and its `z` is the target if there is one.
    call: Evaluate,
    /// The value of each of the call's inputs.
    values: SmallVec<[Value; 3]>,
    has_target: bool,
    reads_target: bool,
    has_run: bool,
}

impl<'a> Evaluation<'a> {
    /// One whose shape follows from its inputs.
    #[inline]
    pub(crate) fn new(q: &'a Queue) -> Self {
        let z = RawView::dense(std::ptr::null_mut(), ElementType::U8, [0; 3], false);
        let call = Evaluate {
            program: Program::default(),
            inputs: SmallVec::new(),
            shape: [1; 3],
            reduction: None,
            z,
        };
        Evaluation {
            q,
            call,
            values: SmallVec::new(),
            has_target: false,
            reads_target: false,
            has_run: false,
        }
    }

    /// One whose inputs have to fit a target, which `InPlace` stands for.
    #[inline]
    pub(crate) fn with_target<T: Element>(q: &'a Queue, z: Output<'a, T>) -> Result<Self> {
        let mut evaluation = Evaluation::new(q);
        (evaluation.call.z, evaluation.has_target) = (*q.accept("z", z)?.write_only(), true);
        Ok(evaluation)
    }

    /// The shape that the inputs have together.
    pub(crate) fn shape(&self) -> [usize; 3] {
        self.call.shape
    }

    /// Whether `InPlace` is among them.
    pub(crate) fn reads_target(&self) -> bool {
        self.reads_target
    }

    /// Whether an input or the target is in a GPU's memory.
    pub(crate) fn is_on_device(&self) -> bool {
        let is_there = |source: &Source| matches!(source, Source::View(view) if view.on_device);
        self.call.z.on_device || self.call.inputs.iter().any(is_there)
    }

    /// Accepts an input. One repeated host element becomes a constant, so that a GPU need not wait for its upload.
    #[inline]
    pub(crate) fn input<T: Element>(&mut self, name: &str, input: Input<'a, T>) -> Result<Value> {
        let input = self.q.accept(name, input)?;
        self.fit(name, input.shape)?;
        Ok(match !input.on_device && input.without_repeats().len() == 1 {
            true => self.constant(input.get(0, 0)),
            false => self.view(*input),
        })
    }

    /// The same value everywhere.
    #[inline]
    pub(crate) fn constant<T: Element>(&mut self, value: T) -> Value {
        self.push(T::TYPE, Source::Constant(Slot::new(value)))
    }

    /// The target as it is before the call.
    pub(crate) fn target(&mut self) -> Result<Value> {
        ensure!(
            self.has_target,
            InvalidArgument,
            "this routine cannot read its output as `InPlace`"
        );
        (self.call.shape, self.reads_target) = (self.call.z.shape, true);
        Ok(self.view(RawView { access: Access::Read, ..self.call.z }))
    }

    fn fit(&mut self, name: &str, shape: [usize; 3]) -> Result<()> {
        let (so_far, z) = (self.call.shape, self.call.z.shape);
        ensure!(
            !self.has_target || Shape(shape).broadcasts_to(z),
            Shape,
            "`{name}` is {} and `z` is {}; each extent of an input is the output's or 1",
            Shape(shape),
            Shape(z)
        );
        self.call.shape =
            std::array::from_fn(|axis| if shape[axis] == 1 { so_far[axis] } else { shape[axis] });
        ensure!(
            Shape(so_far).broadcasts_to(self.call.shape),
            Shape,
            "`{name}` joins {} and {}; their extents have to be equal, or 1",
            Shape(so_far),
            Shape(shape)
        );
        Ok(())
    }

    /// A view that occurs several times is read once.
    fn view(&mut self, view: RawView) -> Value {
        let identity = |view: &RawView| {
            (view.origin, view.shape, view.strides, view.ty, view.conj, view.on_device)
        };
        let is_same = |source: &Source| matches!(source, Source::View(other) if identity(other) == identity(&view));
        match self.call.inputs.iter().position(is_same) {
            Some(index) => self.values[index],
            None => self.push(view.ty, Source::View(view)),
        }
    }

    #[inline]
    fn push(&mut self, ty: ElementType, source: Source) -> Value {
        let value = self.call.program.input(ty);
        self.call.inputs.push(source);
        self.values.push(value);
        value
    }

    #[inline]
    pub(crate) fn apply(&mut self, operation: Operation, arguments: &[Argument]) -> Result<Value> {
        self.call.program.apply(operation, arguments)
    }

    pub(crate) fn cast(&mut self, value: Value, ty: ElementType) -> Value {
        self.call.program.cast(value, ty)
    }

    #[inline]
    pub(crate) fn promote(&mut self, argument: Argument, ty: ElementType) -> Result<Value> {
        self.call.program.promote(argument, ty)
    }

    /// The view that a value is, unless it is computed or is the target.
    fn view_of(&self, value: Value) -> Option<RawView> {
        let Node::Input(index) = self.call.program.steps()[value.index()].node else { return None };
        match self.call.inputs[index as usize] {
            Source::View(view)
                if !(self.reads_target || self.has_run) && view.shape == self.call.shape =>
            {
                Some(view)
            }
            _ => None,
        }
    }

    /// The input that a value is, if it is nothing more, and has this type.
    pub(crate) fn as_input<T: Element>(&self, value: Value) -> Option<Input<'a, T>> {
        let view = self.view_of(value).filter(|view| view.ty == T::TYPE)?;
        // SAFETY: it was accepted as an input of this type, for this queue and for `'a`.
        Some(unsafe { Input::from_raw(RawOperand::new(view), self.q.id()) })
    }

    /// Writes a value to the target.
    #[inline]
    pub(crate) fn run(&mut self, value: Value) -> Result<()> {
        assert!(self.has_target);
        self.call.shape = self.call.z.shape;
        self.submit(value)
    }

    /// Writes a value to another output, which has the inputs' shape, or with a reduction some extents of 1.
    pub(crate) fn run_into<T: Element>(
        &mut self,
        value: Value,
        reduction: Option<Reduction>,
        z: Output<'_, T>,
    ) -> Result<()> {
        assert!(z.belongs_to(self.q.id()) && Shape(z.shape).broadcasts_to(self.call.shape));
        assert!(reduction.is_some() || z.shape == self.call.shape);
        (self.call.z, self.call.reduction, self.has_target) = (*z.write_only(), reduction, false);
        self.submit(value)
    }

    /// It panics the second time, because staging leaves the views pointing at its copies.
    fn submit(&mut self, value: Value) -> Result<()> {
        let (q, plain, ty) = (self.q, self.view_of(value), self.call.program.type_of(value));
        let call = &mut self.call;
        let result_type = call.reduction.map_or(Some(ty), |reduction| reduction.result_type(ty));
        ensure!(
            result_type == Some(call.z.ty),
            InvalidArgument,
            "the expression has {ty}, and the output {}",
            call.z.ty
        );
        assert!(!call.z.conj && !std::mem::replace(&mut self.has_run, true));
        call.program.finish(value)?;
        if Shape(call.shape).checked_len(ty)? == 0 {
            return Ok(());
        } else if let (Some(x), Some(reduction)) = (plain, call.reduction) {
            // SAFETY: `x` is an accepted input that is not empty, and `z` an output of its reduction's type and shape.
            return unsafe { reduce_view(q, reduction, x, call.z) };
        }
        for source in &mut call.inputs {
            if let Source::View(view) = source {
                *view = view.broadcast(call.shape);
            }
        }
        let (key, size) =
            (Evaluate::key(call.z.ty), Size::of_one(call.shape[0].max(call.shape[1])));
        // A device refuses a kernel before anything is written.
        let for_host = q.may_leave_to_host().then(|| Box::new(call.clone()));
        // SAFETY: the program is finished and gives the type of `z`. Each view is borrowed, is this queue's, has
        // the call's shape, and is the target itself or apart from `z`.
        unsafe {
            match (q.route_and_run(key, size, call), for_host) {
                (Err(error), Some(mut call)) if error.kind() == ErrorKind::Unsupported => {
                    q.run_on_host(key, size, &mut *call)
                }
                (outcome, _) => outcome,
            }
        }
    }
}

/// # Safety
/// They are the operands of a valid call of this reduction, and the queue's to use.
unsafe fn reduce_view(q: &Queue, reduction: Reduction, x: RawView, result: RawView) -> Result<()> {
    // SAFETY: each call has the type of `x`.
    unsafe {
        for_types!(T in scalar => match reduction {
            _ if x.ty != T::TYPE => {}
            Reduction::Sum => return q.submit(&mut Sum::<T> { x: RawOperand::new(x), result: RawOperand::new(result) }),
            Reduction::SumOfSquares => {
                return q.submit(&mut SumOfSquares::<T> { x: RawOperand::new(x), result: RawOperand::new(result) });
            }
            _ => {}
        });
        for_types!(T in real => if x.ty == T::TYPE {
            return q.submit(&mut Extreme::<T> { reduction, x: RawOperand::new(x), result: RawOperand::new(result) });
        });
    }
    Err(error!(InvalidArgument, "{reduction:?} does not take {}", x.ty))
}
