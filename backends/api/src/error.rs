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
    /// Whether the message names the backend.
    names_backend: bool,
    vendor_status: Option<i32>,
    is_device_lost: bool,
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
    /// The matrix is singular: exactly in `lapack`, and to working precision in `linalg`.
    #[non_exhaustive]
    Singular {
        /// The first zero pivot, or in `linalg` the smallest of the scaled matrix, counted from zero.
        index: usize,
    },
    /// The matrix is not positive definite.
    #[non_exhaustive]
    NotPositiveDefinite {
        /// The first pivot that is not positive and finite, counted from zero.
        index: usize,
    },
    /// An iteration did not converge.
    #[non_exhaustive]
    NotConverged {
        /// Where it stopped: LAPACK's `info` less one, or zero if the library does not say. For the solvers of `sparse`, it
        /// is the number of iterations.
        index: usize,
    },
    /// An input holds NaN or infinity.
    #[non_exhaustive]
    NotFinite {
        /// The row of the first such element, going down the columns.
        row: usize,
        /// Its column.
        col: usize,
    },
    /// A file could not be opened, read or written.
    Io,
    /// A file does not hold what its format demands.
    #[non_exhaustive]
    InvalidFile {
        /// The line at which that showed, counted from one.
        line: usize,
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

    /// The status code that a vendor's function returned, if that is what failed. The message names
    /// the library, whose manual explains the code.
    pub fn vendor_status(&self) -> Option<i32> {
        self.0.vendor_status
    }

    /// Whether the GPU has failed for the rest of this process, as it does when a kernel faults or
    /// the card is removed. Its memory is gone and a new queue on it fails too, but other devices
    /// and the CPU still work. The kind is [`Backend`](ErrorKind::Backend).
    pub fn is_device_lost(&self) -> bool {
        self.0.is_device_lost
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
    Error(Box::new(Details {
        kind,
        message: message.to_string(),
        names_backend: false,
        vendor_status: None,
        is_device_lost: false,
    }))
}

/// The error, with the status that the vendor's function returned.
pub fn with_vendor_status(status: i32, mut error: Error) -> Error {
    error.0.vendor_status = Some(status);
    error
}

/// The error, marked as one from which the device does not recover.
pub fn with_device_lost(mut error: Error) -> Error {
    error.0.is_device_lost = true;
    error
}

/// The error with `context` in front of its message.
#[cold]
#[inline(never)]
pub fn within(context: impl Display, mut error: Error) -> Error {
    error.0.message = format!("{context}: {}", error.0.message);
    error
}

/// The error with a routine's name in front, and the backend's unless an inner routine gave that.
#[cold]
#[inline(never)]
pub fn with_routine(routine: &str, backend: &str, mut error: Error) -> Error {
    match std::mem::replace(&mut error.0.names_backend, true) {
        true => within(routine, error),
        false => within(format_args!("{routine} on {backend}"), error),
    }
}

/// The error for an iteration that gave up.
pub fn not_converged(index: usize) -> Error {
    new(
        ErrorKind::NotConverged { index },
        format!("the iteration did not converge, at index {index}"),
    )
}

/// The error for NaN or infinity in an argument.
pub fn not_finite(name: &str, row: usize, col: usize) -> Error {
    new(
        ErrorKind::NotFinite { row, col },
        format!("element ({row}, {col}) of `{name}` is NaN or infinite"),
    )
}

/// The error for a line of a file.
pub fn invalid_file(line: usize, cause: impl Display) -> Error {
    new(ErrorKind::InvalidFile { line }, format_args!("line {line}: {cause}"))
}

/// The error for a matrix that is singular, for this reason.
pub fn singular_because(index: usize, cause: impl Display) -> Error {
    new(ErrorKind::Singular { index }, format_args!("the matrix is singular{cause}"))
}

/// The error for a solver that has given up after so many iterations.
pub fn gave_up(iterations: usize, cause: impl Display) -> Error {
    new(ErrorKind::NotConverged { index: iterations }, cause)
}

/// The error for a zero pivot.
pub fn singular(index: usize) -> Error {
    let message = format!("the matrix is singular: pivot {index} is exactly zero");
    new(ErrorKind::Singular { index }, message)
}

/// The error for a matrix whose condition leaves no digit of a solution.
pub fn singular_to_working_precision(index: usize, rcond: f64) -> Error {
    let message = format!(
        "the matrix is singular to working precision: once scaled, its reciprocal condition number \
         is about {rcond:.1e}, and pivot {index} is its smallest; `linalg::lstsq` takes any rank, \
         and `lapack::gesv` solves a nearly singular system without this check"
    );
    new(ErrorKind::Singular { index }, message)
}

/// The error for a matrix of a batch whose LU factors have grown until they hold no digit.
pub fn overgrown(index: usize, growth: f64) -> Error {
    let message = format!(
        "the LU factors grow by {growth:.1e}, which leaves no digit; the function for a single matrix \
         takes QR then"
    );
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
