//! Expressions. Each structure is written out as C++ and compiled, and its numbers are arguments.

use super::reduction::{self, REDUCTION, SHARED_BYTES, THREADS};
use super::strips::{Operand, Tiling};
use crate::proof::on_device;
use crate::{Family, Launch, Launcher, Module, Source};
use mathmux_api::elementwise::Reduction;
use mathmux_api::expression::{self, Argument, Evaluate, Literal, Node, Operation, Program, Step};
use mathmux_api::factors::is_double;
use mathmux_api::{Condition, ElementType, RawView, Result, Route, Slot, Table, downcast, ensure};
use mathmux_streams::math::Precision;
use smallvec::{SmallVec, smallvec};
use std::mem::MaybeUninit;

/// Its own modules are samples. The first proves that the device runs expressions.
pub(crate) static EXPRESSION: Family = Family {
    name: "expression",
    shared_bytes: SHARED_BYTES,
    source: concat!(
        include_str!("strips.cu"),
        "#ifdef RULES\n",
        include_str!("passes.cu"),
        "#endif\n",
        include_str!("conversions.cu"),
        include_str!("functions.cu"),
        include_str!("expression.cu")
    ),
    definitions: |ty, variant| match variant {
        0 => Structure::of(&simple_sample(), None).definitions(),
        _ => Structure::of(
            &every_function(ty),
            Reduction::Sum.result_type(ty).map(|_| Reduction::Sum),
        )
        .definitions(),
    },
    samples: || {
        vec![(SAMPLE, 0), (ElementType::F64, 1), (ElementType::C32, 1), (ElementType::I32, 1)]
    },
    prove,
};

const SAMPLE: ElementType = ElementType::F32;

pub(super) fn register<L: Launcher>(table: &mut Table<L>) {
    for &ty in ElementType::ALL {
        // SAFETY: an entry is only run with a valid call.
        table.add_dyn(Evaluate::key(ty), Route::Kernel, |stream: &L, call, _| unsafe {
            evaluate(stream, downcast(call))
        });
        let works = move |stream: &L, _| {
            (stream.has_double() || !is_double(ty)) && EXPRESSION.is_usable(stream, SAMPLE, 0)
        };
        table.restrict(Evaluate::key(ty), Condition::new(works));
    }
}

/// All that an expression's kernel depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Structure {
    steps: SmallVec<[Step; 8]>,
    reduction: Option<Reduction>,
}

impl Structure {
    fn of(program: &Program, reduction: Option<Reduction>) -> Structure {
        Structure { steps: program.steps().into(), reduction }
    }

    fn inputs(&self) -> impl Iterator<Item = ElementType> {
        self.steps.iter().filter(|step| matches!(step.node, Node::Input(_))).map(|step| step.ty)
    }

    /// A thread has up to 128 bytes under way, and at most 32 of one operand.
    fn strip_len(&self) -> usize {
        let sizes = self.inputs().map(ElementType::size);
        let (all, widest) = sizes
            .fold((0, self.steps[self.steps.len() - 1].ty.size()), |(all, widest), size| {
                (all + size, size.max(widest))
            });
        (128 / all.max(1)).clamp(1, (32 / widest).min(16))
    }

    /// The macros that `expression.cu` expects. They are made of names of types and operations, and of counts.
    fn definitions(&self) -> String {
        let inputs: Vec<_> =
            self.inputs().zip(0..).map(|(ty, n)| format!("DO({n}, {ty})")).collect();
        let numbers = self.steps.iter().filter(|step| matches!(step.node, Node::Number(_))).count();
        let statement = |(at, &Step { ty, node }): (usize, &Step)| {
            let arguments: Vec<_> =
                node.arguments().iter().map(|value| format!("v{}", value.index())).collect();
            let arguments = arguments.join(", ");
            let value = match node {
                Node::Input(n) => format!("x{n}"),
                Node::Number(n) => format!("NUMBER({n}, {ty})"),
                Node::Apply(operation, _) => format!("{operation:?}({arguments})"),
                Node::Cast(value) if self.steps[value.index()].ty == ty => arguments,
                Node::Cast(_) => format!("narrow(widen({arguments}), {ty}{{}})"),
                Node::Complex(_) => format!("{{{arguments}}}"),
            };
            format!("const {ty} v{at} = {value}; \\\n")
        };
        let has_erfinv =
            self.steps.iter().any(|step| matches!(step.node, Node::Apply(Operation::Erfinv, _)));
        format!(
            "constexpr u32 THREADS = {THREADS}, STRIP = {}, INPUTS = {}, NUMBERS = {numbers};\n\
             #define EACH_INPUT(DO) {}\n#define STEPS {}const auto result = v{};\n{}{}",
            self.strip_len(),
            inputs.len(),
            inputs.join(" "),
            self.steps.iter().enumerate().map(statement).collect::<String>(),
            self.steps.len() - 1,
            self.reduction
                .map_or(String::new(), |reduction| format!("#define RULES {reduction:?}_RULES\n")),
            if has_erfinv { quantile::<f32>() + &quantile::<f64>() } else { String::new() },
        )
    }
}

/// The constants of the normal quantile, as statements.
fn quantile<R: Precision>() -> String {
    let number = |&value: &R| format!("{}({:e})", R::TYPE, value.into());
    let list = |values: &[R]| values.iter().map(number).collect::<Vec<_>>().join(", ");
    format!(
        "#define QUANTILE_{ty} constexpr {ty} CENTRAL[] = {{{}}}, TAIL[] = {{{}}}, CENTRAL_SHIFT = {}, \
         TAIL_START = {}, TAIL_SHIFT = {};\n",
        list(R::CENTRAL),
        list(R::TAIL),
        number(&R::CENTRAL_SHIFT),
        number(&R::TAIL_START),
        number(&R::TAIL_SHIFT),
        ty = R::TYPE,
    )
}

/// # Safety
/// The call is valid.
unsafe fn evaluate(stream: &dyn Launcher, call: &Evaluate) -> Result<()> {
    let (structure, ty) =
        (Structure::of(&call.program, call.reduction), call.program.result_type());
    let is_sum = matches!(call.reduction, Some(Reduction::Sum | Reduction::SumOfSquares));
    ensure!(stream.has_double() || !is_sum, Unsupported, "the device has no double precision");
    let module = stream.modules()?.of_expression(stream, &structure, || {
        let text = [
            &Family::prelude(ty, stream.has_double()),
            &structure.definitions(),
            EXPRESSION.source,
        ]
        .concat();
        Source { family: EXPRESSION.name, ty, shared_bytes: SHARED_BYTES, text }
    })?;
    // SAFETY: the module was made for this call's structure.
    unsafe { launch(stream, &module, structure.strip_len(), call) }
}

/// # Safety
/// The call is valid, and the module is that of its structure, with this `STRIP`.
unsafe fn launch(
    stream: &dyn Launcher,
    module: &Module,
    strip_len: usize,
    call: &Evaluate,
) -> Result<()> {
    let mut views: SmallVec<[RawView; 4]> =
        smallvec![if call.reduction.is_some() { call.values() } else { call.z }];
    views.extend(call.inputs.iter().filter_map(|source| match source {
        expression::Source::View(view) => Some(*view),
        expression::Source::Constant(_) => None,
    }));
    RawView::simplify_all(&mut views);
    let (tiling, launch) = Tiling::new(&views, strip_len);
    let submit = |mut parameter: Parameter, launch: Launch| {
        let mut views = views[1..].iter().map(|view| tiling.operand(view));
        for source in &call.inputs {
            let (constant, operand) = match source {
                expression::Source::View(_) => (Slot::default(), views.next()),
                expression::Source::Constant(slot) => (*slot, None),
            };
            parameter.push(Pair(constant, operand.unwrap_or(Operand::NONE)));
        }
        call.program
            .numbers()
            .iter()
            .chain([&Slot::default()])
            .for_each(|&number| parameter.push(number));
        // SAFETY: the parameter mirrors the kernel's struct, and its views are a valid call's.
        unsafe { module.launch_with_bytes(stream, c"evaluate", launch, parameter.bytes()) }
    };
    let Some(reduction) = call.reduction else {
        return submit(Parameter::new(Pair(tiling, tiling.operand(&views[0]))), launch);
    };
    let first_pass = |pass, launch| submit(Parameter::new(Pair(tiling, pass)), launch);
    let later_passes = REDUCTION.module(stream, module.ty, 0)?;
    // SAFETY: a valid call's reduction takes the values' type, and gives that of `z`.
    unsafe {
        reduction::reduce(stream, later_passes, reduction, call.values(), Some(&first_pass), call.z)
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Pair<A, B>(A, B);

/// A kernel's struct, whose fields each start at a multiple of 16 bytes.
struct Parameter(SmallVec<[MaybeUninit<Slot>; 32]>);

impl Parameter {
    fn new<A: Copy>(first: A) -> Parameter {
        let mut parameter = Parameter(SmallVec::new());
        parameter.push(first);
        parameter
    }

    fn push<A: Copy>(&mut self, field: A) {
        const { assert!(align_of::<A>() <= align_of::<Slot>()) };
        let start = self.0.len();
        self.0.resize(start + size_of::<A>().div_ceil(size_of::<Slot>()), MaybeUninit::zeroed());
        // SAFETY: the new slots have room for the field, and its alignment.
        unsafe { self.0.as_mut_ptr().add(start).cast::<A>().write(field) }
    }

    fn bytes(&self) -> &[MaybeUninit<u8>] {
        // SAFETY: these are the slots' own bytes.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), size_of_val(&self.0[..])) }
    }
}

/// `x·y + 7`
fn simple_sample() -> Program {
    let mut program = Program::default();
    let [x, y] = [(); 2].map(|()| Argument::Value(program.input(SAMPLE)));
    let sum = program.apply(Operation::MulAdd, &[x, y, Argument::Literal(Literal::Float(7.0))]);
    sum.and_then(|sum| program.finish(sum)).expect("the sample is well typed");
    program
}

/// Each function of a type, applied to a converted input. Only the last one counts, but all are compiled.
fn every_function(ty: ElementType) -> Program {
    let mut program = Program::default();
    let given = program.input(ElementType::F16);
    let x = Argument::Value(program.cast(given, ty));
    let operations = Operation::ALL.iter().filter(|operation| operation.result_type(ty).is_some());
    let last = operations
        .filter_map(|&operation| program.apply(operation, &[x; 3][..operation.arity()]).ok())
        .last();
    let sum = last.and_then(|last| program.apply(Operation::Add, &[x, Argument::Value(last)]).ok());
    assert!(sum.is_some() && program.result_type() == ty, "the sample is well typed");
    program
}

/// Multiplies many elements in place by one other, and adds a number.
fn prove(stream: &dyn Launcher, module: &Module) -> Result<bool> {
    let result = on_device(stream, (3..3000_u16).map(f32::from).collect(), |all| {
        let (program, z) = (simple_sample(), all.narrowed(0, 1, all.rows() - 1));
        let inputs = [z, all.narrowed(0, 0, 1).broadcast(z.shape)].map(expression::Source::View);
        let strip_len = Structure::of(&program, None).strip_len();
        let call = Evaluate {
            program,
            inputs: inputs.into_iter().collect(),
            shape: z.shape,
            reduction: None,
            z,
        };
        // SAFETY: these are parts of the device's copy, and the module is the sample's.
        unsafe { launch(stream, module, strip_len, &call) }
    })?;
    Ok(result[1..].iter().copied().eq((4..3000_u16).map(|n| f32::from(n) * 3.0 + 7.0)))
}
