//! The one error type.
//!
//! Its constructors are free functions, so that re-exporting [`Error`] does not publish them.

use std::fmt::{self, Debug, Display};

/// The result of a mathmux call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
///
/// The message names the routine, the backend, the argument and its values. Match on
/// [`kind`](Error::kind), never on the message.
#[derive(Clone, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
}

/// The class of an [`Error`], which is the same on every backend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Shapes do not fit together, a slice has the wrong length, or an index is out of range.
    Shape,
    /// A mutable view would reach one element in two ways.
    Overlap,
    /// A size overflows, or is more than any route can take.
    TooLarge,
    /// A parameter has a value that it may not have.
    InvalidArgument,
    /// The memory belongs to another queue.
    WrongQueue,
    /// An allocation could not be met.
    OutOfMemory,
    /// The selector is not one that mathmux knows.
    InvalidSelector,
    /// No device that the selector names can be used.
    Unavailable,
    /// No permitted route runs this call on this queue.
    Unsupported,
    /// The matrix is exactly singular.
    #[non_exhaustive]
    Singular {
        /// The first zero pivot, counted from zero.
        index: usize,
    },
    /// The matrix is not positive definite.
    #[non_exhaustive]
    NotPositiveDefinite {
        /// The first pivot that is not positive and finite, counted from zero.
        index: usize,
    },
    /// A vendor's library or the device reported a failure.
    Backend,
    /// A host task panicked.
    TaskPanicked,
    /// The queue was opened before the process forked.
    Forked,
}

impl Error {
    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }
}

// `fn main() -> Result<()>` prints this form, so it reads as a sentence too.
impl Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} [{:?}]", self.0.message, self.0.kind)
    }
}

/// An error of this kind.
#[cold]
#[inline(never)]
pub fn new(kind: ErrorKind, message: impl Display) -> Error {
    let message = message.to_string();
    Error(Box::new(Details { kind, message }))
}

/// The error with `context` in front of its message.
#[cold]
#[inline(never)]
pub fn within(context: impl Display, mut error: Error) -> Error {
    error.0.message = format!("{context}: {}", error.0.message);
    error
}

/// The error for a zero pivot.
pub fn singular(index: usize) -> Error {
    let message = format!("the matrix is singular: pivot {index} is exactly zero");
    new(ErrorKind::Singular { index }, message)
}

/// The error for a failed Cholesky pivot.
pub fn not_positive_definite(index: usize) -> Error {
    let message = format!("the matrix is not positive definite at pivot {index}");
    new(ErrorKind::NotPositiveDefinite { index }, message)
}

/// An [`Error`] of the named [`ErrorKind`], with a formatted message.
#[macro_export]
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::error::new($crate::ErrorKind::$kind, format_args!($($message)+))
    };
}

/// Returns an [`error!`] unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $kind:ident, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error!($kind, $($message)+));
        }
    };
}

const _: () = assert!(size_of::<Result<()>>() == size_of::<usize>());
