//! The steps of an expression, which are well typed by construction.

use super::{MOST_INPUTS, MOST_NUMBERS, MOST_STEPS, Operation, complex};
use crate::{Complex, ElementType, Result, Slot, ensure, error, for_types};
use smallvec::SmallVec;
use std::fmt::{self, Display};

/// The value of a step, by the step's place in its program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(u32);

impl Value {
    /// That place.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// How a step gets its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// From the call's input with this number.
    Input(u32),
    /// From the program's number with this number.
    Number(u32),
    /// By a function. Its last argument also stands for those that it lacks.
    Apply(Operation, [Value; 3]),
    /// By a conversion, as `cast` defines it. One to the same type keeps the bits.
    Cast(Value),
    /// From a real and an imaginary part.
    Complex([Value; 2]),
}

impl Node {
    /// The values that it reads.
    pub fn arguments(&self) -> &[Value] {
        match self {
            Node::Input(_) | Node::Number(_) => &[],
            Node::Apply(operation, arguments) => &arguments[..operation.arity()],
            Node::Cast(value) => std::slice::from_ref(value),
            Node::Complex(parts) => parts,
        }
    }
}

/// One value of a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    /// Its type.
    pub ty: ElementType,
    /// Where it comes from.
    pub node: Node,
}

/// A number that takes the type of the values beside it.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Literal {
    Float(f64),
    Integer(i128),
}

impl Literal {
    fn of_type(self, ty: ElementType) -> Option<Slot> {
        let float = match self {
            Literal::Float(value) => value,
            Literal::Integer(value) => {
                for_types!(T in integer => if ty == <T as crate::Element>::TYPE {
                    return T::try_from(value).ok().map(Slot::new);
                });
                value as f64
            }
        };
        match ty {
            ElementType::F32 | ElementType::C32 => Some(Slot::new(Complex::from(float as f32))),
            ElementType::F64 | ElementType::C64 => Some(Slot::new(Complex::from(float))),
            _ => None,
        }
    }
}

impl Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Literal::Float(value) => write!(f, "{value:?}"),
            Literal::Integer(value) => write!(f, "{value}"),
        }
    }
}

/// What a function is applied to.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Argument {
    Value(Value),
    Literal(Literal),
}

/// An expression as a list of steps, none of which repeats another.
///
/// A step reads only earlier ones, and a function's arguments have one type that it takes. Backends
/// need only a few functions of complex numbers, because the others are [written out](complex).
#[derive(Clone, Debug, Default)]
pub struct Program {
    steps: SmallVec<[Step; 5]>,
    numbers: SmallVec<[Slot; 1]>,
    inputs: u32,
}

impl Program {
    /// The steps. Programs that differ only in their numbers have the same.
    #[inline]
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// What the [`Node::Number`]s stand for.
    #[inline]
    pub fn numbers(&self) -> &[Slot] {
        &self.numbers
    }

    /// The type of a value.
    #[inline]
    pub fn type_of(&self, value: Value) -> ElementType {
        self.steps[value.index()].ty
    }

    /// The type of the last value.
    #[inline]
    pub fn result_type(&self) -> ElementType {
        self.steps[self.steps.len() - 1].ty
    }

    #[inline]
    fn push(&mut self, ty: ElementType, node: Node) -> Value {
        self.steps.push(Step { ty, node });
        Value(self.steps.len() as u32 - 1)
    }

    #[inline]
    fn find_or_push(&mut self, ty: ElementType, node: Node) -> Value {
        let known = self.steps.iter().position(|&step| step == Step { ty, node });
        known.map_or_else(|| self.push(ty, node), |index| Value(index as u32))
    }

    /// The value of one more input.
    #[inline]
    pub fn input(&mut self, ty: ElementType) -> Value {
        self.inputs += 1;
        self.push(ty, Node::Input(self.inputs - 1))
    }

    /// A value as another type.
    pub fn cast(&mut self, value: Value, ty: ElementType) -> Value {
        if self.type_of(value) == ty { value } else { self.find_or_push(ty, Node::Cast(value)) }
    }

    /// The complex number with these parts, which have one real type.
    pub(super) fn complex(&mut self, parts: [Value; 2]) -> Value {
        let ty = match parts.map(|part| self.type_of(part)) {
            [ElementType::F32, ElementType::F32] => ElementType::C32,
            [ElementType::F64, ElementType::F64] => ElementType::C64,
            types => unreachable!("no complex number has parts of {types:?}"),
        };
        self.find_or_push(ty, Node::Complex(parts))
    }

    /// An argument as a value of this type, which it has, or whose real part it is.
    ///
    /// # Errors
    /// For any other. The types of expressions rule that out, except beside `InPlace`.
    #[inline]
    pub fn promote(&mut self, argument: Argument, ty: ElementType) -> Result<Value> {
        match argument {
            Argument::Value(value) if self.type_of(value) == ty => Ok(value),
            _ => self.convert(argument, ty),
        }
    }

    fn convert(&mut self, argument: Argument, ty: ElementType) -> Result<Value> {
        match argument {
            Argument::Value(value) => {
                let own = self.type_of(value);
                ensure!(
                    own == ty.part(),
                    InvalidArgument,
                    "the expression mixes {own} and {ty}; `cast` converts"
                );
                let zero = self.convert(Argument::Literal(Literal::Float(0.0)), own)?;
                Ok(self.complex([value, zero]))
            }
            Argument::Literal(literal) => {
                let number = literal.of_type(ty);
                self.numbers
                    .push(number.ok_or_else(|| error!(InvalidArgument, "{literal} is no {ty}"))?);
                Ok(self.push(ty, Node::Number(self.numbers.len() as u32 - 1)))
            }
        }
    }

    /// The value of a function, whose arguments are not all literals.
    ///
    /// # Errors
    /// If they have no type in common that it takes.
    pub fn apply(&mut self, operation: Operation, arguments: &[Argument]) -> Result<Value> {
        assert_eq!(arguments.len(), operation.arity());
        let types = arguments.iter().filter_map(|&argument| match argument {
            Argument::Value(value) => Some(self.type_of(value)),
            Argument::Literal(_) => None,
        });
        let ty = types.max_by_key(|ty| ty.is_complex()).expect("an expression holds a view");
        let result_type = operation.result_type(ty);
        let result_type = result_type
            .ok_or_else(|| error!(InvalidArgument, "`{}` does not take {ty}", operation.name()))?;
        let mut values = [Value(0); 3];
        for (at, &argument) in arguments.iter().enumerate() {
            values[at..].fill(self.promote(argument, ty)?);
        }
        let [x, y, w] = values.map(Argument::Value);
        match operation {
            Operation::Square => self.apply(Operation::Mul, &[x, x]),
            Operation::Greater => self.apply(Operation::Less, &[y, x]),
            Operation::GreaterEqual => self.apply(Operation::LessEqual, &[y, x]),
            Operation::IsNan => self.apply(Operation::NotEqual, &[x, x]),
            Operation::Clip => {
                let raised = self.apply(Operation::Max, &[x, y])?;
                self.apply(Operation::Min, &[Argument::Value(raised), w])
            }
            Operation::Conj | Operation::Real if !ty.is_complex() => Ok(values[0]),
            _ => {
                let written_out =
                    ty.is_complex().then(|| complex::write_out(self, operation, values));
                let step = Node::Apply(operation, values);
                Ok(written_out.flatten().unwrap_or_else(|| self.find_or_push(result_type, step)))
            }
        }
    }

    /// Makes a value the last one, and one that is computed.
    ///
    /// # Errors
    /// If the program is over one of its limits.
    #[inline]
    pub fn finish(&mut self, result: Value) -> Result<()> {
        let Step { ty, node } = self.steps[result.index()];
        if result.index() + 1 < self.steps.len() || node.arguments().is_empty() {
            self.push(ty, Node::Cast(result));
        }
        let (inputs, numbers, steps) = (self.inputs as usize, self.numbers.len(), self.steps.len());
        ensure!(
            inputs <= MOST_INPUTS && numbers <= MOST_NUMBERS && steps <= MOST_STEPS,
            TooLarge,
            "the expression has {inputs} views, {numbers} numbers and {steps} steps, and may have \
             {MOST_INPUTS}, {MOST_NUMBERS} and {MOST_STEPS}; evaluate a part of it first"
        );
        Ok(())
    }
}
