//! mathmux's own kernels: C++ that both vendors compile at run time.
//!
//! A family is one source file, compiled once for each element type and variant that is used.
//! Before a module serves, it proves itself on a small known input on the actual device.

mod cache;
mod compiler;
mod elementwise;
pub(crate) mod guards;
pub(crate) mod map;
mod modules;
pub(crate) mod panel;
mod proof;
mod random;
mod reduce;
pub(crate) mod small;
pub(crate) mod survey;

use crate::Stream;
use mathmux_api::{Call, Condition, ElementType, Erased, Key, Result, Route, Table};
use std::collections::BTreeMap;
use std::sync::LazyLock;

pub use compiler::Compiler;
#[cfg(feature = "cuda")]
pub(crate) use compiler::Portable;
pub(crate) use compiler::Toolchain;
pub(crate) use modules::{Launch, Module, Modules};

/// Kernels that are compiled together.
pub(crate) struct Family {
    name: &'static str,
    source: &'static str,
    /// The C++ constants that the source expects for a type and a variant, beside the prelude's.
    definitions: fn(ElementType, u32) -> String,
    /// Types and variants that between them use all of the source.
    samples: fn() -> Vec<(ElementType, u32)>,
    /// Whether the module gives the known answers.
    prove: fn(&Stream, &Module) -> Result<bool>,
}

const FAMILIES: &[&Family] = &[
    &map::FAMILY,
    &reduce::FAMILY,
    &random::FAMILY,
    &small::FAMILY,
    &small::CHOLESKY,
    &small::LU,
    &panel::FAMILY,
    &elementwise::ARITHMETIC,
    &elementwise::CONVERT,
    &elementwise::FOLD,
];

/// The kernels that outrun the vendors' routines.
pub(crate) static SHORTCUTS: LazyLock<Table<Stream>> = LazyLock::new(|| {
    let mut table = Table::default();
    small::register(&mut table);
    table
});

impl Family {
    /// The whole text to compile. It is made of constants only, never of what a user wrote.
    fn text(&self, ty: ElementType, variant: u32) -> String {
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
            (self.definitions)(ty, variant),
            self.source,
        )
    }

    /// That the module for a type works, in the variant for a call's order.
    #[inline(never)]
    fn works(
        &'static self,
        ty: ElementType,
        variant: fn(order: usize) -> u32,
    ) -> Condition<Stream> {
        Condition::new(move |stream: &Stream, order| {
            stream.gpu.modules.is_usable(stream, self, ty, variant(order))
        })
    }

    /// Serves `C` by this family's module for its type, where that module works.
    #[inline(always)]
    fn add<C: Call>(&'static self, table: &mut Table<Stream>, kernel: Kernel<C>) {
        // SAFETY: the key is that of `C`, and a reference is passed as any other pointer is.
        unsafe { self.serve(table, C::KEY, std::mem::transmute::<Kernel<C>, ErasedKernel>(kernel)) }
    }

    /// # Safety
    /// The kernel can take the key's struct.
    #[inline(never)]
    unsafe fn serve(&'static self, table: &mut Table<Stream>, key: Key, kernel: ErasedKernel) {
        let ty = key.types.input;
        table.add_erased(key, Route::Kernel, move |stream, call, _| {
            // SAFETY: the call has that key.
            unsafe { kernel(stream, stream.gpu.modules.get(stream, self, ty, 0)?, call) }
        });
        table.restrict(key, self.works(ty, only_variant));
    }
}

type Kernel<C> = fn(&Stream, &Module, &C) -> Result<()>;
type ErasedKernel = unsafe fn(&Stream, &Module, Erased) -> Result<()>;

/// The variant of a family that has no others.
fn only_variant(_order: usize) -> u32 {
    0
}

pub(crate) fn register(table: &mut Table<Stream>) {
    map::register(table);
    elementwise::register(table);
    reduce::register(table);
    survey::register(table);
    random::register(table);
}

/// The names and texts of modules that between them use all the source, for the test that compiles them.
#[inline] // So only that test compiles it.
pub fn sources() -> BTreeMap<String, String> {
    let modules = FAMILIES.iter().flat_map(|family| {
        let name = |ty, variant| format!("{}_{ty}_{variant}", family.name);
        (family.samples)()
            .into_iter()
            .map(move |(ty, variant)| (name(ty, variant), family.text(ty, variant)))
    });
    modules.collect()
}
