//! What all calls have in common, and the macro that declares them.

use crate::{ElementType, Form, Routine, Types, View};
use std::any::Any;
use std::fmt::{self, Display};

/// A family of routines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Domain {
    /// Copies and fills.
    Memory,
    /// The `blas` module.
    Blas,
    /// The `lapack` module.
    Lapack,
    /// The `linalg` module.
    Linalg,
    /// The `elementwise` module.
    Elementwise,
    /// The `rng` module.
    Rng,
}

impl Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Domain::Memory => "memory",
            Domain::Blas => "blas",
            Domain::Lapack => "lapack",
            Domain::Linalg => "linalg",
            Domain::Elementwise => "elementwise",
            Domain::Rng => "rng",
        })
    }
}

/// Identifies one call struct at one choice of type parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    /// The struct.
    pub routine: Routine,
    /// Its type parameters.
    pub types: Types,
}

impl Key {
    /// The routine's keys, one for each of its types.
    pub fn all_of(routine: Routine) -> impl Iterator<Item = Key> {
        routine.types().iter().map(move |&types| Key { routine, types })
    }

    pub(crate) const SLOTS: usize = Routine::COUNT * ElementType::ALL.len();

    /// Where a table keeps this key. Keys that differ only in the output type share a slot.
    #[inline]
    pub(crate) const fn slot(self) -> usize {
        self.routine as usize * ElementType::ALL.len() + self.types.input as usize
    }
}

/// What a call's route depends on, beside its [`Key`].
#[derive(Clone, Copy, Debug)]
pub struct Size {
    /// The largest number of rows or columns among the operands.
    pub order: usize,
    /// The number of problems.
    pub count: usize,
}

impl Size {
    /// One problem.
    #[inline]
    pub fn of_one(order: usize) -> Size {
        Size { order, count: 1 }
    }

    /// The larger of the two, which a library's integers have to hold.
    #[inline]
    pub fn largest(self) -> usize {
        self.order.max(self.count)
    }
}

/// Access to a call's operands, with which staging is written once for all routines.
///
/// # Safety
/// [`for_each`](Self::for_each) shows every operand, in the same order each time. One that it left
/// out would reach a backend in the wrong memory or form.
pub unsafe trait Operands: Any + Sync {
    /// Shows `visit` each operand, with the form in which backends take it.
    fn for_each(&mut self, visit: &mut dyn FnMut(&mut View, Form));
}

/// One routine's arguments.
pub trait Call: Operands + Copy {
    /// The identity of this type.
    const KEY: Key;

    /// The routines of its [batched](crate::Batched) and [grouped](crate::Grouped) forms, as far
    /// as it has them.
    const MANY: &'static [Routine] = &[];

    /// The largest number of rows or columns among the operands.
    fn order(&self) -> usize;

    /// The number of problems.
    #[inline(always)]
    fn count(&self) -> usize {
        1
    }

    /// Both together.
    #[inline(always)]
    fn size(&self) -> Size {
        Size { order: self.order(), count: self.count() }
    }

    /// Whether `test` holds for every operand.
    fn all(&self, test: impl Fn(&View, Form) -> bool) -> bool;
}

/// Declares the call structs and [`Routine`], which has a variant for each.
///
/// A row reads: struct, domain, the public functions that it serves, the types it exists for,
/// its batched and grouped forms, `{ parameters }`, and `{ operands }` with the form and element
/// type of each. A call that serves no function is a building block.
///
/// After a semicolon come the functions that only run other routines, with those.
macro_rules! calls {
    ($(
        $(#[$doc:meta])*
        $Name:ident<$T:ident: $Bound:ident $(, $U:ident: $OutputBound:ident)?>
        $domain:ident [$($name:literal),*] $types:ident $(+ $Many:ident $many:literal)*
        { $($parameter:ident: $Parameter:ty),* }
        { $($operand:ident: $form:ident<$E:ty>),+ }
    )* ; $($Derived:ident $derived_domain:ident [$($derived_name:literal),+] = $($Part:ident),+;)*) => {
        /// An operation that a queue can route. Each lists the functions that run it, and one that
        /// lists none is only a step of other routines.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[allow(missing_docs, clippy::empty_docs)]
        pub enum Routine {
            $(
                #[doc = concat!($("`", $name, "` ",)*)]
                $Name,
                $(#[doc = concat!("`", $many, "`")] $Many,)*
            )*
            $(#[doc = concat!($("`", $derived_name, "` ",)+)] $Derived,)*
        }

        impl Routine {
            const ALL: &'static [Routine] = &[$(Routine::$Name, $(Routine::$Many,)*)* $(Routine::$Derived,)*];
            pub(crate) const COUNT: usize = Routine::ALL.len();

            /// Every routine that a function runs.
            pub fn all() -> impl Iterator<Item = Routine> {
                Routine::ALL.iter().copied().filter(|routine| !routine.functions().is_empty())
            }

            /// The names of the functions that run this routine; the usual one comes first.
            pub const fn functions(self) -> &'static [&'static str] {
                match self {
                    $(Routine::$Name => &[$($name),*], $(Routine::$Many => &[$many],)*)*
                    $(Routine::$Derived => &[$($derived_name),+],)*
                }
            }

            /// The family that it belongs to.
            pub const fn domain(self) -> Domain {
                match self {
                    $(Routine::$Name $(| Routine::$Many)* => Domain::$domain,)*
                    $(Routine::$Derived => Domain::$derived_domain,)*
                }
            }

            /// The element types that it takes.
            pub const fn types(self) -> &'static [Types] {
                match self {
                    $(Routine::$Name $(| Routine::$Many)* => $types,)*
                    $(Routine::$Derived => SCALARS,)*
                }
            }
        }

        /// The routines that a function runs in place of a call of its own, if it has none.
        pub const fn parts_of(routine: Routine) -> &'static [Routine] {
            match routine {
                $(Routine::$Derived => &[$(Routine::$Part),+],)*
                _ => &[],
            }
        }

        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug)]
            #[allow(missing_docs, reason = "the struct's formula names the fields")]
            pub struct $Name<$T: $Bound $(, $U: $OutputBound)?> {
                $(pub $parameter: $Parameter,)*
                $(pub $operand: Operand<$E>,)+
            }

            // SAFETY: the struct's operands are made from this same list.
            unsafe impl<$T: $Bound $(, $U: $OutputBound)?> Operands for $Name<$T $(, $U)?> {
                fn for_each(&mut self, visit: &mut dyn FnMut(&mut View, Form)) {
                    $(visit(&mut self.$operand, Form::$form);)+
                }
            }

            impl<$T: $Bound $(, $U: $OutputBound)?> Call for $Name<$T $(, $U)?> {
                const KEY: Key = Key {
                    routine: Routine::$Name,
                    types: Types::new($T::TYPE, [$($U::TYPE,)? $T::TYPE][0]),
                };

                const MANY: &'static [Routine] = &[$(Routine::$Many),*];

                #[inline(always)]
                fn order(&self) -> usize {
                    0 $(.max(Form::$form.order(&self.$operand)))+
                }

                #[inline(always)]
                fn all(&self, test: impl Fn(&View, Form) -> bool) -> bool {
                    $(test(&self.$operand, Form::$form))&&+
                }
            }
        )*
    };
}

pub(crate) use calls;

impl Display for Routine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.functions() {
            [name, ..] => f.pad(name),
            [] => f.pad(&format!("{self:?}").to_lowercase()),
        }
    }
}
