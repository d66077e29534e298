//! A kernel source, and the table entries that its modules serve.

use crate::{Launcher, Module};
use mathmux_api::{Condition, ElementType, ErrorKind, RawCall, Result, Route, Table};

/// Kernels that are compiled together.
pub(crate) struct Family {
    pub name: &'static str,
    pub source: &'static str,
    /// The most shared memory that a launch asks for.
    pub shared_bytes: usize,
    /// The C++ constants that the source expects for a type and a variant, beside the prelude's.
    pub definitions: fn(ElementType, u32) -> String,
    /// Types and variants that between them use all of the source.
    pub samples: fn() -> Vec<(ElementType, u32)>,
    /// Whether the module gives the known answers.
    pub prove: fn(&dyn Launcher, &Module) -> Result<bool>,
}

impl Family {
    /// The whole text to compile. It is made of constants only, never of what a user wrote.
    pub fn text(&self, ty: ElementType, variant: u32, has_double: bool) -> String {
        [&Self::prelude(ty, has_double), &(self.definitions)(ty, variant), self.source].concat()
    }

    /// What every text starts with.
    pub fn prelude(ty: ElementType, has_double: bool) -> String {
        let name = ty.to_string();
        let (part, bytes) = match ty {
            ElementType::F32 | ElementType::C32 => ("float", 4),
            ElementType::F64 | ElementType::C64 => ("double", 8),
            _ => ("", ty.size()),
        };
        let part = if part.is_empty() { &name } else { part };
        format!(
            "#define PART {part}\n#define PART_BYTES {bytes}\n#define IS_COMPLEX {}\n\
             #define IS_SCALAR {}\n#define IS_{}\n#define HAS_DOUBLE {}\n{}{}",
            u8::from(ty.is_complex()),
            u8::from(part != name),
            name.to_uppercase(),
            u8::from(has_double),
            include_str!("prelude.cu"),
            if has_double { "" } else { include_str!("without_double.cu") },
        )
    }

    /// The proven module for a type and a variant. The first call on a device builds it.
    pub fn module(
        &self,
        stream: &dyn Launcher,
        ty: ElementType,
        variant: u32,
    ) -> Result<&'static Module> {
        stream.modules()?.get(stream, self, ty, variant)
    }

    /// Whether that module should be chosen. A passing fault is no reason to take another route:
    /// the call itself reports it.
    pub fn is_usable(&self, stream: &dyn Launcher, ty: ElementType, variant: u32) -> bool {
        !self.module(stream, ty, variant).is_err_and(|error| error.kind() == ErrorKind::Unsupported)
    }

    /// That the module for a type works, in the variant for a call's order.
    pub fn works<L: Launcher>(
        &'static self,
        ty: ElementType,
        variant: fn(order: usize) -> u32,
    ) -> Condition<L> {
        Condition::new(move |stream: &L, size| self.is_usable(stream, ty, variant(size.max_dim)))
    }

    /// Serves `C` by this family's module for its type, where that module works.
    pub fn add<L: Launcher, C: RawCall>(
        &'static self,
        table: &mut Table<L>,
        kernel: fn(&dyn Launcher, &Module, &C) -> Result<()>,
    ) {
        self.add_if(table, self.works(C::KEY.types.input, only_variant), kernel);
    }

    /// [`add`](Self::add) for a call that computes in double precision, whatever its type.
    pub fn add_in_double<L: Launcher, C: RawCall>(
        &'static self,
        table: &mut Table<L>,
        kernel: fn(&dyn Launcher, &Module, &C) -> Result<()>,
    ) {
        let ty = C::KEY.types.input;
        let works = move |stream: &L, _| stream.has_double() && self.is_usable(stream, ty, 0);
        self.add_if(table, Condition::new(works), kernel);
    }

    fn add_if<L: Launcher, C: RawCall>(
        &'static self,
        table: &mut Table<L>,
        condition: Condition<L>,
        kernel: fn(&dyn Launcher, &Module, &C) -> Result<()>,
    ) {
        let ty = C::KEY.types.input;
        table.add_if(Route::Kernel, condition, move |stream: &L, call: &C| {
            kernel(stream, self.module(stream, ty, 0)?, call)
        });
    }
}

/// The variant of a family that has no others.
pub(crate) fn only_variant(_order: usize) -> u32 {
    0
}
