//! Functions of complex numbers in terms of real ones, once for all backends.
//!
//! The inverses and `tanh` follow Kahan, "Branch cuts for complex elementary functions" (1987), so the
//! sign of a zero chooses the side of a cut.

use super::Operation::{self, *};
use super::{Argument, Literal, Program, Value};
use std::cell::RefCell;
use std::ops;

/// A value of the program that is being written.
#[derive(Clone, Copy)]
struct Var<'a, 'p>(&'a RefCell<&'p mut Program>, Value);

/// A real and an imaginary part.
type Parts<'a, 'p> = [Var<'a, 'p>; 2];

impl From<Var<'_, '_>> for Argument {
    fn from(var: Var<'_, '_>) -> Argument {
        Argument::Value(var.1)
    }
}

impl From<f64> for Argument {
    fn from(value: f64) -> Argument {
        Argument::Literal(Literal::Float(value))
    }
}

impl<'a, 'p> Var<'a, 'p> {
    fn call(self, operation: Operation, arguments: &[Argument]) -> Self {
        let value = self.0.borrow_mut().apply(operation, arguments);
        Var(self.0, value.expect("the formulas are well typed"))
    }

    fn then(self, operation: Operation) -> Self {
        self.call(operation, &[self.into()])
    }

    fn with(self, operation: Operation, other: impl Into<Argument>) -> Self {
        self.call(operation, &[self.into(), other.into()])
    }

    fn select(self, yes: impl Into<Argument>, no: Self) -> Self {
        self.call(Select, &[self.into(), yes.into(), no.into()])
    }

    fn parts(self) -> Parts<'a, 'p> {
        [self.then(Real), self.then(Imag)]
    }
}

macro_rules! operators {
    ($($Name:ident $name:ident),*) => {$(
        impl<A: Into<Argument>> ops::$Name<A> for Var<'_, '_> {
            type Output = Self;

            fn $name(self, other: A) -> Self {
                self.with(Operation::$Name, other)
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl ops::Neg for Var<'_, '_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.then(Negative)
    }
}

fn joined<'a, 'p>([re, im]: Parts<'a, 'p>) -> Var<'a, 'p> {
    Var(re.0, re.0.borrow_mut().complex([re.1, im.1]))
}

/// Adds the steps of a function of complex arguments, unless backends have that function.
pub(super) fn write_out(
    program: &mut Program,
    operation: Operation,
    arguments: [Value; 3],
) -> Option<Value> {
    let program = RefCell::new(program);
    let [z, w, _] = arguments.map(|value| Var(&program, value));
    let result = match operation {
        Sinh => joined(sinh(z.parts())),
        Sin => turned(sinh, z),
        Cosh => joined(cosh(z.parts())),
        Cos => joined(cosh([-z.then(Imag), z.then(Real)])),
        Tanh => joined(tanh(z.parts())),
        Tan => turned(tanh, z),
        Asin => joined(asin(z.parts())),
        Asinh => turned(asin, z),
        Atanh => joined(atanh(z.parts())),
        Atan => turned(atanh, z),
        Acos => joined(acos(z.parts())),
        Acosh => {
            let [angle, size] = acos(z.parts());
            joined([size.then(Abs), angle.with(Copysign, z.then(Imag))])
        }
        Pow => {
            let power = (w * z.then(Log)).then(Exp);
            // Zero has no logarithm, but its powers with a positive real part are zero.
            let is_zero = z.with(Equal, 0.0) * w;
            w.with(Equal, 0.0).select(1.0, is_zero.select(0.0, power))
        }
        Sign => {
            // The larger part becomes 1, so that the modulus neither overflows nor underflows.
            let [x, y] = z.parts();
            let larger = x.then(Abs).with(Max, y.then(Abs));
            let [x, y] = [x, y].map(|part| part.with(DivOrZero, larger));
            joined([x, y].map(|part| part.with(DivOrZero, x.with(Hypot, y))))
        }
        _ => return None,
    };
    Some(result.1)
}

/// `f(i·z) / i`, for an odd `f` that commutes with conjugation.
fn turned<'a, 'p>(function: fn(Parts<'a, 'p>) -> Parts<'a, 'p>, z: Var<'a, 'p>) -> Var<'a, 'p> {
    let [x, y] = z.parts();
    let [im, re] = function([y, x]);
    joined([re, im])
}

/// `size·factor`, where a factor of zero also cancels a size that has overflowed.
fn scaled<'a, 'p>(size: Var<'a, 'p>, factor: Var<'a, 'p>) -> Var<'a, 'p> {
    factor.with(Equal, 0.0).select(factor * size.then(Sign), size * factor)
}

fn sinh<'a, 'p>([x, y]: Parts<'a, 'p>) -> Parts<'a, 'p> {
    [x.then(Sinh) * y.then(Cos), scaled(x.then(Cosh), y.then(Sin))]
}

fn cosh<'a, 'p>([x, y]: Parts<'a, 'p>) -> Parts<'a, 'p> {
    [x.then(Cosh) * y.then(Cos), scaled(x.then(Sinh), y.then(Sin))]
}

fn tanh<'a, 'p>([x, y]: Parts<'a, 'p>) -> Parts<'a, 'p> {
    /// From here on the result is ±1 to the last digit, and before it no square overflows.
    const SATURATED: f64 = 20.0;
    let (sinh, tan) = (x.with(Max, -SATURATED).with(Min, SATURATED).then(Sinh), y.then(Tan));
    let secant_squared = tan * tan + 1.0;
    let divisor = secant_squared * (sinh * sinh) + 1.0;
    [secant_squared * (sinh * sinh + 1.0).then(Sqrt) * sinh / divisor, tan / divisor]
}

/// `√(1 − z)` and `√(1 + z)`
fn roots<'a, 'p>([x, y]: Parts<'a, 'p>) -> [Parts<'a, 'p>; 2] {
    [[-x + 1.0, -y], [x + 1.0, y]].map(|sum| joined(sum).then(Sqrt).parts())
}

fn asin<'a, 'p>(z @ [x, _]: Parts<'a, 'p>) -> Parts<'a, 'p> {
    let [[a, b], [c, d]] = roots(z);
    [x.with(Atan2, a * c - b * d), (a * d - b * c).then(Asinh)]
}

fn acos<'a, 'p>(z: Parts<'a, 'p>) -> Parts<'a, 'p> {
    let [[a, b], [c, d]] = roots(z);
    [a.with(Atan2, c) * 2.0, (b * c - a * d).then(Asinh)]
}

fn atanh<'a, 'p>([x, y]: Parts<'a, 'p>) -> Parts<'a, 'p> {
    let size = x.then(Abs);
    let (below, above) = (-size + 1.0, size + 1.0);
    let distance = below.with(Hypot, y);
    let usual = (size / distance / distance * 4.0).then(Log1p) * 0.25;
    // That quotient can overflow beside the pole, where nothing cancels in this one.
    let at_pole = (above.with(Hypot, y).then(Log) - distance.then(Log)) * 0.5;
    let re = distance.with(Less, 0.125).select(at_pole, usual).with(Copysign, x);
    [re, y.with(Atan2, (below * above - y * y) * 0.5) * 0.5]
}
