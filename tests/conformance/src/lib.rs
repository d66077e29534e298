//! The suite that holds every backend to the same answers. Not a public interface.
//!
//! It uses mathmux only as a user does, and its references share no code with any backend.

mod cases;
pub mod coverage;
mod defects;
mod fenced;
mod grid;
mod many;
mod reference;
mod stored;
mod trial;

use mathmux::{ErrorKind, Query, Queue, Route, Routine};
use std::panic::{AssertUnwindSafe, catch_unwind};
use trial::Trial;

pub use cases::cases;
pub use defects::{Defect, KNOWN_DEFECTS};

/// How large the problems get.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// Just past the libraries' thresholds for blocking and threading.
    Usual,
    /// Large sizes too, some of which take 9 GB.
    Full,
}

/// The checks of one function on one element type.
pub struct Case {
    /// The family of the function.
    pub domain: &'static str,
    /// The function.
    pub name: &'static str,
    /// The element type.
    pub types: &'static str,
    run: fn(&mut Trial<'_>) -> Outcome,
}

/// Why a case stopped.
pub(crate) enum Stop {
    Failed(String),
    Skipped(String),
}

pub(crate) type Outcome<T = ()> = Result<T, Stop>;

impl From<mathmux::Error> for Stop {
    fn from(error: mathmux::Error) -> Stop {
        Stop::Failed(format!("{error:?}"))
    }
}

/// Fails the case unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Stop::Failed(format!($($message)+)));
        }
    };
}
pub(crate) use require;

/// The kind of a call's error, if it gave one.
pub(crate) fn kind<T>(result: mathmux::Result<T>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind())
}

/// How a case ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// All was right.
    Passed,
    /// Something was wrong or unsupported, or a known defect did not show.
    Failed(String),
    /// A known defect showed, or the machine lacks the memory.
    Skipped(String),
}

impl Case {
    /// Runs the case on a queue. `selector` opens further queues like it.
    pub fn run(&self, q: &Queue, selector: &str, effort: Effort, defects: &[Defect]) -> Verdict {
        let mut trial = Trial::new(q, selector, effort, self);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            self.check_origin(q)?;
            (self.run)(&mut trial)
        }));
        let defect = defects.iter().find(|defect| defect.applies(self, q.device()));
        match (outcome.unwrap_or_else(|_| Err(Stop::Failed("it panicked".into()))), defect) {
            (Ok(()), None) => Verdict::Passed,
            (Ok(()), Some(defect)) => Verdict::Failed(format!("it passes, though {defect}")),
            (Err(Stop::Failed(_)), Some(defect)) => Verdict::Skipped(defect.to_string()),
            (Err(Stop::Failed(why)), None) => Verdict::Failed(format!("{why}{}", trial.context)),
            (Err(Stop::Skipped(why)), _) => Verdict::Skipped(why),
        }
    }

    /// The routine behind the function, if the dispatcher knows it by this name.
    pub fn routine(&self) -> Option<Routine> {
        Routine::all().find(|routine| {
            routine.functions()[0] == self.name && routine.domain().to_string() == self.domain
        })
    }

    /// A vendor's routine has to come from that vendor's own files.
    fn check_origin(&self, q: &Queue) -> Outcome {
        let Some(routine) = self.routine() else { return Ok(()) };
        let device = q.device();
        for &types in routine.types() {
            // A device may lack a type. The case of that type says whether it may.
            let plan = match q.route(Query::new(routine, types)) {
                Err(error) if error.kind() == ErrorKind::Unsupported => continue,
                plan => plan?,
            };
            // These two may be made of files of any name.
            if let (Route::Vendor, Some(file)) = (plan.route, &plan.library)
                && !["system", "linked"].contains(&device.selector.as_str())
            {
                let is_own = device.libraries.iter().any(|library| library.path == *file);
                require!(is_own, "{routine} of {types} would run from {}", file.display());
            }
        }
        Ok(())
    }
}
