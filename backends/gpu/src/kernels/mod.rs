//! mathmux's own kernels: C++ that both vendors compile at run time.
//!
//! A family is one source file, compiled once for each element type that it is used with.
//! Before a module serves, it proves itself on a small known input on the actual device.

mod cache;
mod compiler;
pub(crate) mod map;
mod modules;
mod proof;
mod random;
mod reduce;

use crate::Stream;
use mathmux_api::{Call, ElementType, Result, Route, Table};

pub use compiler::Compiler;
pub(crate) use compiler::Toolchain;
pub(crate) use modules::{Launch, Module, Modules};

/// Kernels that are compiled together.
pub(crate) struct Family {
    name: &'static str,
    source: &'static str,
    /// The C++ constants that the source expects for a type, beside those of the prelude.
    definitions: fn(ElementType) -> String,
    /// The types that it can be compiled for.
    types: fn(ElementType) -> bool,
    /// Whether the module gives the known answers.
    prove: fn(&Stream, &Module) -> Result<bool>,
}

const FAMILIES: &[&Family] = &[&map::FAMILY, &reduce::FAMILY, &random::FAMILY];

impl Family {
    /// The whole text to compile. It is made of constants only, never of what a user wrote.
    fn text(&self, ty: ElementType) -> String {
        let name = ty.to_string();
        let (part, bytes) = match ty {
            ElementType::F32 | ElementType::C32 => ("float", 4),
            ElementType::F64 | ElementType::C64 => ("double", 8),
            _ => ("", ty.size()),
        };
        let part = if part.is_empty() { &name } else { part };
        format!(
            "#define PART {part}\n#define PART_BYTES {bytes}\n#define IS_COMPLEX {}\n\
             #define IS_SCALAR {}\n#define IS_{}\n{}{}{}",
            u8::from(ty.is_complex()),
            u8::from(part != name),
            name.to_uppercase(),
            include_str!("prelude.cu"),
            (self.definitions)(ty),
            self.source,
        )
    }

    /// Serves `C` by this family's module for its type, where that module works.
    fn add<C: Call>(
        &'static self,
        table: &mut Table<Stream>,
        kernel: impl Fn(&Stream, &Module, &C) -> Result<()> + Send + Sync + 'static,
    ) {
        let ty = C::KEY.types.input;
        table.add_if(
            Route::Kernel,
            move |stream: &Stream| stream.gpu.modules.is_usable(stream, self, ty),
            move |stream: &Stream, call: &C| {
                kernel(stream, stream.gpu.modules.get(stream, self, ty)?, call)
            },
        );
    }
}

pub(crate) fn register(table: &mut Table<Stream>) {
    map::register(table);
    reduce::register(table);
    random::register(table);
}

/// The name and text of every module, for the test that compiles them all.
pub fn sources() -> Vec<(String, String)> {
    let modules = FAMILIES.iter().flat_map(|family| {
        let types = ElementType::ALL.iter().filter(|&&ty| (family.types)(ty));
        types.map(|&ty| (format!("{}_{ty}", family.name), family.text(ty)))
    });
    modules.collect()
}
