//! Declarative tables of foreign functions.

use crate::{Arguments, Convention, Int, Width};
use mathmux_api::{ElementType, Origin, RawCall};
use std::any::type_name;
use std::ffi::{CStr, c_char, c_void};

/// Gives the name of a Rust type.
pub type TypeName = fn() -> &'static str;

/// The types with which a function is called.
#[derive(Clone, Copy)]
pub struct Signature {
    takes_handle: bool,
    parameters: &'static [TypeName],
    result: Option<TypeName>,
    width: Width,
}

impl Signature {
    /// For asking whether a function is there, without ever calling it.
    pub const UNUSED: Signature =
        Signature { result: None, ..Signature::new(false, &[], type_name::<()>) };

    /// That of a narrow library's function.
    pub const fn new(
        takes_handle: bool,
        parameters: &'static [TypeName],
        result: TypeName,
    ) -> Self {
        Signature { takes_handle, parameters, result: Some(result), width: Width::Narrow }
    }

    /// The same, where an [`Int`] has this width.
    pub fn at(self, width: Width) -> Self {
        Signature { width, ..self }
    }

    /// The Rust names of the parameter types, and last of the return type.
    pub fn names(self) -> Vec<String> {
        let handle = self.takes_handle.then_some(type_name::<*mut c_void> as TypeName);
        let int = if self.width == Width::Wide { "i64" } else { "i32" };
        let all = handle.iter().chain(self.parameters).chain(&self.result);
        all.map(|name| name().replace(type_name::<Int>(), int)).collect()
    }
}

/// A source of functions: a library, or the test that holds the tables against real headers.
pub trait Symbols {
    /// The address of a function that will be called with this signature.
    fn address(&self, name: &str, signature: Signature) -> Option<usize>;

    /// The name that is looked up for one of a table's.
    fn spelling(&self, name: &str) -> String {
        name.to_owned()
    }
}

/// Symbols under the names that a vendor gives them.
pub struct Renamed<'a, F>(pub &'a dyn Symbols, pub F);

impl<F: Fn(&str) -> String> Symbols for Renamed<'_, F> {
    fn address(&self, name: &str, signature: Signature) -> Option<usize> {
        self.0.address(&self.1(name), signature)
    }

    fn spelling(&self, name: &str) -> String {
        self.0.spelling(&self.1(name))
    }
}

/// Where the function at an address comes from.
pub fn origin(address: usize) -> Option<Origin> {
    let locate = crate::locate;
    Some(Origin { address, locate })
}

/// A library's C string, if the pointer is not null.
///
/// # Safety
/// The pointer is null or a C string.
pub unsafe fn text(pointer: *const c_char) -> Option<String> {
    // SAFETY: it is not null, and so a C string.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy().trim().into())
}

/// The address of each of these functions, or which is missing.
pub fn look_up<const N: usize>(
    symbols: &dyn Symbols,
    functions: &[(&str, Signature); N],
) -> Result<[usize; N], String> {
    let mut addresses = [0; N];
    fill(symbols, functions, &mut addresses).map(|()| addresses)
}

fn fill(
    symbols: &dyn Symbols,
    functions: &[(&str, Signature)],
    addresses: &mut [usize],
) -> Result<(), String> {
    for (address, &(name, signature)) in addresses.iter_mut().zip(functions) {
        let lack = || format!("it lacks the function `{}`", symbols.spelling(name));
        *address = symbols.address(name, signature).ok_or_else(lack)?;
    }
    Ok(())
}

/// Declares a struct of function pointers, with `load` to look them all up.
///
/// A field is named as its symbol is, unless [`Renamed`] says otherwise.
#[macro_export]
macro_rules! functions {
    (
        $(#[$doc:meta])*
        $vis:vis struct $Table:ident $(<$($Generic:ident),+>)? { $($name:ident($($Parameter:ty),*) -> $Return:ty;)* }
    ) => {
        $(#[$doc])*
        #[allow(non_snake_case)]
        #[derive(Clone, Copy)]
        $vis struct $Table $(<$($Generic),+>)? {
            $(pub $name: unsafe extern "C" fn($($Parameter),*) -> $Return,)*
        }

        impl $(<$($Generic),+>)? $Table $(<$($Generic),+>)? {
            /// Looks up every function, or says which is missing.
            #[allow(non_snake_case)]
            pub fn load(symbols: &dyn $crate::Symbols) -> ::std::result::Result<Self, String> {
                use ::std::any::type_name;
                let [$($name),*] = $crate::look_up(symbols, const { &[$((
                    stringify!($name),
                    $crate::Signature::new(false, &[$(type_name::<$Parameter>),*], type_name::<$Return>),
                )),*] })?;
                // SAFETY: the table gives the signature that the vendor's header does.
                Ok(unsafe { $Table {
                    $($name: ::std::mem::transmute::<usize, unsafe extern "C" fn($($Parameter),*) -> $Return>($name),)*
                } })
            }
        }
    };
}

/// Turns the lines of a [`bind!`](crate::bind) table into a backend's entries.
pub trait Binder {
    /// How its functions take their arguments.
    type Convention: Convention;

    /// Adds an entry that runs `C` by the function with this [name](typed_name), if the library has it.
    ///
    /// # Safety
    /// For a valid call, `arguments` gives valid arguments of the types that the function takes.
    unsafe fn bind<C: RawCall, A: Arguments<Self::Convention>>(
        &mut self,
        name: &str,
        arguments: impl Fn(&C, &()) -> A + Send + Sync + 'static,
    );
}

/// Binds routines to foreign functions, one line each.
///
/// A line gives the types (`real`, `complex`, `scalar` or a list), the call with the fields that
/// it uses, the [name](typed_name), and the function's arguments in order. The pointer type of the
/// function follows from those arguments and the binder's [`Convention`]. `T` is the element type.
/// With `Batched` after the binder, the lines are for that form of their calls.
///
/// A line is trusted as a declaration in an `unsafe extern` block is: a wrong one breaks memory safety.
#[macro_export]
macro_rules! bind {
    ($binder:expr; $($lines:tt)*) => {{
        type Single<C> = C;
        $crate::bind!($binder, Single; $($lines)*)
    }};
    (
        $binder:expr, $Form:ident;
        $($types:tt $Call:ident { $($field:ident),* } $name:literal ($($argument:expr),*);)*
    ) => {{$(
        $crate::api::for_types!(T in $types => {
            let arguments = |call: &$Form<$crate::api::calls::raw::$Call<T>>, _: &()| {
                let $crate::api::calls::raw::$Call::<T> { $($field,)* .. } = *::std::borrow::Borrow::borrow(call);
                ($($argument,)*)
            };
            let (binder, name) = (&mut *$binder, $name);
            // SAFETY: the line declares the function, and tests hold it against the vendors' headers.
            unsafe { $crate::Binder::bind(binder, name, arguments) }
        });
    )*}};
}

/// A BLAS name for one type. In `pattern`, `?` is the type's letter, `!` its capital, `#` is that of its real
/// type, and `{real|complex}` chooses by type.
pub fn typed_name(pattern: &str, ty: ElementType) -> String {
    let (letter, real_letter) = match ty {
        ElementType::F32 => ("s", "s"),
        ElementType::C32 => ("c", "s"),
        ElementType::C64 => ("z", "d"),
        _ => ("d", "d"),
    };
    let chosen = pattern.split(['{', '}']).map(|piece| match piece.split_once('|') {
        Some((_, complex)) if ty.is_complex() => complex,
        Some((real, _)) => real,
        None => piece,
    });
    chosen
        .collect::<String>()
        .replace('?', letter)
        .replace('!', &letter.to_uppercase())
        .replace('#', real_letter)
}
