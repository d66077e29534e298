//! The macros that make routines, and exported functions of them.

/// Defines routines. Each also takes `$call`, may use `?`, and is `unsafe` throughout.
macro_rules! routines {
    ($call:ident; $(fn $name:ident$(<$T:ident: $Bound:ident>)?($($parameter:ident: $Type:ty),*) $(-> $Value:ty)? $body:block)*) => {$(
        #[inline(always)]
        #[allow(clippy::too_many_arguments, clippy::unit_arg, unused_unsafe, unused_variables)]
        pub(crate) unsafe fn $name$(<$T: mathmux::$Bound>)?($call: crate::Call, $($parameter: $Type),*) -> crate::Outcome$(<$Value>)? {
            // SAFETY: each pointer leads to as many elements as the other arguments say. An output is
            // viewed only once no input overlaps it.
            Ok(unsafe { $body })
        }
    )*};
}
pub(crate) use routines;

/// A line gives the interfaces, the names with each one's type and routine, and the parameters.
/// `T` is that type, and `R` its real one. `layout` is CBLAS with a layout before the parameters.
macro_rules! exports {
    ($($interfaces:tt $($name:ident $T:ident $routine:ident),+ => $parameters:tt -> $Value:ty;)*) => {
        $($(exports!(@each $interfaces $name $T $routine $parameters $Value);)+)*
    };
    (@each [$($interface:ident)+] $name:ident $T:ident $routine:ident $parameters:tt $Value:ty) => {$(
        #[allow(dead_code, reason = "not every line uses both types")]
        const _: () = {
            type T = $T;
            type R = <T as mathmux::Scalar>::Real;
            exports!(@$interface $name $routine $parameters $Value);
        };
    )+};
    (@fortran $name:ident $($rest:tt)*) => {
        exports!(@function concat!(stringify!($name), "_"), Fortran fortran [] $($rest)*);
    };
    (@c $name:ident $($rest:tt)*) => {
        exports!(@function concat!("cblas_", stringify!($name)), C c [] $($rest)*);
    };
    (@layout $name:ident $($rest:tt)*) => {
        exports!(@function concat!("cblas_", stringify!($name)), C c [layout] $($rest)*);
    };
    (@function $symbol:expr, $Passed:ident $read:ident [$($layout:ident)?] $routine:ident ($($parameter:ident: $Type:ty),*) $Value:ty) => {
        type Exported = unsafe extern "C" fn($(exports!(@for $layout c_int),)? $(<$Type as Parameter>::$Passed),*) -> $Value;
        static FORWARD: Forward = Forward::new(by_the_crate as *mut ());

        #[unsafe(export_name = $symbol)]
        unsafe extern "C" fn function($($layout: c_int,)? $($parameter: <$Type as Parameter>::$Passed),*) -> $Value {
            // SAFETY: the caller keeps to BLAS's interface, and a target has this signature.
            unsafe {
                let target = FORWARD.target(#[inline(always)] || {
                    // Judged apart, neither layout has to exchange sizes at run time.
                    let judged = match false $(|| $layout == ROW_MAJOR)? {
                        true => {
                            $(let $layout = ROW_MAJOR;)?
                            routine(None, $($layout,)? $($parameter),*)
                        }
                        false => routine(None, $($layout,)? $($parameter),*),
                    };
                    matches!(judged, Err(Stop::Judged { is_plain: true }))
                });
                // One call for both becomes a jump, which leaves the arguments on the stack where they are.
                transmute::<*mut (), Exported>(target)($($layout,)? $($parameter),*)
            }
        }

        #[inline(always)]
        #[allow(clippy::too_many_arguments)]
        unsafe fn routine(q: Option<&'static Queue>, $($layout: c_int,)? $($parameter: <$Type as Parameter>::$Passed),*) -> Outcome<$Value> {
            let is_row_major = false $(|| $layout == ROW_MAJOR)?;
            let mut place = Place { position: 0, is_lenient: is_row_major && q.is_some(), least: q.is_none().into() };
            $(place.next().require([ROW_MAJOR, COL_MAJOR].contains(&$layout))?;)?
            // SAFETY: the C caller passes the arguments that BLAS defines for this routine.
            unsafe { $routine(Call { q, is_row_major }, $(<$Type>::$read($parameter, place.next())?),*) }
        }

        #[inline(never)]
        unsafe extern "C" fn by_the_crate($($layout: c_int,)? $($parameter: <$Type as Parameter>::$Passed),*) -> $Value {
            const EXPORT: Export = Export { symbol: $symbol, routine: stringify!($routine), ty: T::TYPE, result: TypeId::of::<$Value> };
            // SAFETY: whichever function serves takes the same arguments as this one.
            unsafe {
                if FORWARD.settle(&EXPORT, [adapter::<false> as *mut (), adapter::<true> as *mut ()]) {
                    return function($($layout,)? $($parameter),*);
                }
                // A failure is reported once this thread has left the routine.
                with_queue(#[inline(always)] |q| routine(Some(q), $($layout,)? $($parameter),*)).unwrap_or_else(|why| {
                    report($symbol, why);
                    Default::default()
                })
            }
        }

        unsafe extern "C" fn adapter<const IS_GUARDED: bool>($($layout: c_int,)? $($parameter: <$Type as Parameter>::$Passed),*) -> $Value {
            // SAFETY: the call is plain, and the function takes it in the form that it says.
            inside_if(IS_GUARDED, #[inline(always)] |was_inside| unsafe {
                match FORWARD.function() {
                    Some(to) if !was_inside && to.is_wide => pass!(to, $Value, $($layout,)? $(exports!(@wide $Passed $Type, $parameter)),*),
                    Some(to) if !was_inside => pass!(to, $Value, $($layout,)? $($parameter),*),
                    _ => by_the_crate($($layout,)? $($parameter),*),
                }
            })
        }
    };
    (@wide Fortran $Type:ty, $given:ident) => { <$Type>::wide_fortran($given, &mut 0) };
    (@wide C $Type:ty, $given:ident) => { <$Type as Widen>::WideC::from($given) };
    (@for $each:tt $Type:ty) => { $Type };
}
pub(crate) use exports;

/// Calls a library's function, whose signature is that of the arguments.
macro_rules! pass {
    ($to:ident, $Value:ty, $($argument:expr),*) => {
        if size_of::<$Value>() > 0 && $to.returns_by_pointer {
            let mut value = <$Value>::default();
            transmute::<usize, unsafe extern "C" fn(*mut $Value, $(exports!(@for $argument _)),*)>($to.address)(&mut value, $($argument),*);
            value
        } else {
            transmute::<usize, unsafe extern "C" fn($(exports!(@for $argument _)),*) -> $Value>($to.address)($($argument),*)
        }
    };
}
pub(crate) use pass;
