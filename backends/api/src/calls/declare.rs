//! The macro that makes call structs from a table.

/// Declares each call twice: with borrowed operands, and in a module `raw` as backends receive it.
///
/// A row reads:
///
/// ```text
/// Name<T: Bound> + NameBatch + NameGroup { parameter: Type }
///     { operand: Input<T> as Form }
///     where the shapes fit, in a batch: what the batched form demands too;
/// ```
///
/// The names are variants of [`Routine`](crate::Routine). The conditions see a reference to each
/// field of the raw call. An operand that only has a meaning beside another field names that field
/// in parentheses.
macro_rules! calls {
    ($(
        $(#[$doc:meta])*
        $Name:ident<$T:ident: $Bound:ident $(, $U:ident: $OutputBound:ident)?> $(+ $Many:ident)*
        { $($parameter:ident: $Parameter:ty),* }
        { $($operand:ident: $Kind:ident<$E:ty> $(($beside:ident))? as $form:ident),+ $(,)? }
        where $fits:expr $(, in a batch: $suits_a_batch:expr)?;
    )*) => {
        $(
            $(#[$doc])*
            #[derive(Debug)]
            #[allow(missing_docs, reason = "the struct's formula names the fields")]
            pub struct $Name<'a, $T: $Bound $(, $U: $OutputBound)?> {
                $(pub $parameter: $Parameter,)*
                $(pub $operand: $Kind<'a, $E>,)+
            }

            // SAFETY: each method goes through the row's whole list of operands.
            unsafe impl<$T: $Bound $(, $U: $OutputBound)?> $crate::Call for $Name<'_, $T $(, $U)?> {
                type Raw = raw::$Name<$T $(, $U)?>;
                type For<'b> = $Name<'b, $T $(, $U)?>;

                #[inline]
                fn belongs_to(&self, queue: $crate::Owner) -> bool {
                    $(self.$operand.belongs_to(queue))&&+
                }

                #[inline]
                fn to_raw(&self) -> Self::Raw {
                    raw::$Name {
                        $($parameter: self.$parameter,)*
                        $($operand: self.$operand.to_raw($(&self.$beside)?),)+
                    }
                }

                unsafe fn from_raw<'b>(raw: Self::Raw, owner: $crate::Owner) -> Self::For<'b> {
                    // SAFETY: each operand was of this kind before, and is lent for `'b`.
                    unsafe {
                        $Name {
                            $($parameter: raw.$parameter,)*
                            $($operand: $Kind::from_raw(raw.$operand, owner $(, &raw.$beside)?),)+
                        }
                    }
                }
            }
        )*

        pub(super) mod raw {
            use super::*;
            use $crate::{RawCall, Form, Key, RawOperand, Operands, Routine, Types, RawView};

            $(
                $(#[$doc])*
                #[derive(Clone, Copy, Debug)]
                #[allow(missing_docs, reason = "the struct's formula names the fields")]
                pub struct $Name<$T: $Bound $(, $U: $OutputBound)?> {
                    $(pub $parameter: $Parameter,)*
                    $(pub $operand: RawOperand<$E>,)+
                }

                // SAFETY: it goes through the row's whole list of operands.
                unsafe impl<$T: $Bound $(, $U: $OutputBound)?> Operands for $Name<$T $(, $U)?> {
                    fn for_each(&mut self, visit: &mut dyn FnMut(&mut RawView, Form)) {
                        $(visit(&mut self.$operand, Form::$form);)+
                    }
                }

                // SAFETY: as above, and the row's conditions are those of its formula.
                #[allow(unused_variables, reason = "a condition need not use every field")]
                unsafe impl<$T: $Bound $(, $U: $OutputBound)?> RawCall for $Name<$T $(, $U)?> {
                    const KEY: Key = Key {
                        routine: Routine::$Name,
                        types: Types::new($T::TYPE, [$($U::TYPE,)? $T::TYPE][0]),
                    };

                    const MANY: &'static [Routine] = &[$(Routine::$Many),*];

                    #[inline]
                    fn max_dim(&self) -> usize {
                        0 $(.max(Form::$form.max_dim(&self.$operand)))+
                    }

                    #[inline]
                    fn all(&self, test: impl Fn(&RawView, Form) -> bool) -> bool {
                        $(test(&self.$operand, Form::$form))&&+
                    }

                    #[inline]
                    fn shapes_fit(&self) -> bool {
                        let Self { $($parameter,)* $($operand),+ } = self;
                        $fits
                    }

                    fn suits_a_batch(&self) -> bool {
                        let Self { $($parameter,)* $($operand),+ } = self;
                        true $(&& $suits_a_batch)?
                    }
                }
            )*
        }
    };
}

pub(super) use calls;
