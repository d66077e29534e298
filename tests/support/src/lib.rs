//! Runs each test in a child process, on the libraries that the machine has.
//!
//! A child can have its own environment and libraries, and its crash, hang, early exit or stray
//! output is one named failure. A test whose library is missing is ignored, unless
//! `MATHMUX_TEST_REQUIRE` is set: then it fails. A test that largely repeats others is ignored,
//! unless `MATHMUX_TEST_ALL` is set.

mod cache;
mod files;

use libtest_mimic::{Arguments, Failed, Trial};
use std::ffi::{OsStr, OsString};
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;
use wait_timeout::ChildExt;

pub use cache::{cached, kernel_cache};
pub use files::{find, has_program, shared_library};

const CHILD: &str = "MATHMUX_TEST_CHILD";
/// Netlib's error handler exits with status 0, so a child also has to say that it got to the end.
const FINISHED: &str = "finished";
const TIME_LIMIT: Duration = Duration::from_secs(600);
/// The simulator's stacks are 64 KiB apart. A move between them must not be taken for a large frame.
const VALGRIND: [&str; 4] = ["valgrind", "--quiet", "--error-exitcode=1", "--max-stackframe=32768"];

/// Environment variables for a child.
pub type Env = Vec<(&'static str, OsString)>;

/// Makes a test's files in a fresh folder, and gives its environment.
pub type Setup = Arc<dyn Fn(&Path) -> Env + Send + Sync>;

/// One environment variable.
pub fn var(name: &'static str, value: impl AsRef<OsStr>) -> (&'static str, OsString) {
    (name, value.as_ref().to_owned())
}

/// What a test needs, and whether it is there.
type Need = (&'static str, Box<dyn Fn() -> bool>);

/// One test.
pub struct Test {
    name: String,
    body: Box<dyn FnOnce()>,
    setup: Setup,
    needs: Vec<Need>,
    is_optional: bool,
    is_repetition: bool,
    /// The command that runs the child, if any.
    wrapper: &'static [&'static str],
}

impl Test {
    /// A test that passes if `body` returns and prints nothing.
    pub fn new(name: impl Into<String>, body: impl FnOnce() + 'static) -> Test {
        let setup = Arc::new(|_: &Path| Env::new());
        Test {
            name: name.into(),
            body: Box::new(body),
            setup,
            needs: Vec::new(),
            is_optional: false,
            is_repetition: false,
            wrapper: &[],
        }
    }

    /// What the parent does first. The child finds the folder in `MATHMUX_TEST_FOLDER`.
    pub fn setup(mut self, setup: impl Fn(&Path) -> Env + Send + Sync + 'static) -> Test {
        self.setup = Arc::new(setup);
        self
    }

    /// Something without which the test cannot run. Only the parent asks.
    pub fn needs(mut self, what: &'static str, is_there: impl Fn() -> bool + 'static) -> Test {
        self.needs.push((what, Box::new(is_there)));
        self
    }

    /// Marks what it needs as hardware, which no setting demands.
    pub fn optional(mut self, is_optional: bool) -> Test {
        self.is_optional = is_optional;
        self
    }

    /// Marks it as largely repeating other tests, which leaves it to `.ci/release`.
    pub fn repetition(mut self, is_repetition: bool) -> Test {
        self.is_repetition = is_repetition;
        self
    }

    /// Makes it a repetition under valgrind, which fails it for any wrong use of memory.
    pub fn under_valgrind(mut self) -> Test {
        (self.name, self.wrapper) = (format!("valgrind::{}", self.name), &VALGRIND);
        self.repetition(true).needs("valgrind", || has_program("valgrind"))
    }

    /// The parent's side of the test.
    fn into_trial(self) -> Trial {
        let Test { name, setup, needs, is_optional, is_repetition, wrapper, .. } = self;
        let missing = needs.iter().find(|(_, is_there)| !is_there()).map(|(what, _)| *what);
        let is_ignored = is_repetition && !is_set("MATHMUX_TEST_ALL")
            || missing.is_some() && (is_optional || !is_set("MATHMUX_TEST_REQUIRE"));
        let run = move |name: String| match missing {
            Some(what) => Err(format!("{what} was not found").into()),
            None => run_wrapped(wrapper, &name, &*setup).map_err(Failed::from),
        };
        Trial::test(name.clone(), move || run(name)).with_ignored_flag(is_ignored)
    }
}

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

/// The child's folder.
pub fn folder() -> std::path::PathBuf {
    std::env::var_os("MATHMUX_TEST_FOLDER").expect("this is a child").into()
}

/// The `main` of a test program. `helpers` are not listed, and run only through [`run_child`].
pub fn main(tests: Vec<Test>, helpers: Vec<Test>) {
    if let Ok(name) = std::env::var(CHILD) {
        let test = tests.into_iter().chain(helpers).find(|test| test.name == name);
        (test.expect("the parent named a test").body)();
        return print!("{FINISHED}");
    }
    let arguments = Arguments::from_args();
    // Looking for what a test needs may load a library, so only the chosen tests do that.
    let trial = |test: Test| {
        // It counts as ignored, so that only its name can filter it out.
        let unchosen =
            Trial::test(&test.name, || unreachable!("it is filtered out")).with_ignored_flag(true);
        if arguments.is_filtered_out(&unchosen) { unchosen } else { test.into_trial() }
    };
    libtest_mimic::run(&arguments, tests.into_iter().map(trial).collect()).exit()
}

/// Runs a test or a helper of this program in a child, and gives its output if it fails.
pub fn run_child(name: &str, setup: &dyn Fn(&Path) -> Env) -> Result<(), String> {
    run_wrapped(&[], name, setup)
}

fn run_wrapped(wrapper: &[&str], name: &str, setup: &dyn Fn(&Path) -> Env) -> Result<(), String> {
    let attempt = || -> std::io::Result<Result<(), String>> {
        let (folder, mut output) = (tempfile::tempdir()?, tempfile::tempfile()?);
        let program = std::env::current_exe()?;
        let words: Vec<_> = wrapper.iter().map(OsStr::new).chain([program.as_os_str()]).collect();
        let mut command = Command::new(words[0]);
        command
            .args(&words[1..])
            .env(cache::VARIABLE, cache::folder_for(&program))
            .env(CHILD, name)
            .env("MATHMUX_TEST_FOLDER", folder.path())
            .env_remove("MATHMUX_DEVICE");
        // Children run side by side, where GNU's OpenMP would spin on the cores that they wait for.
        command.env("OMP_WAIT_POLICY", "passive");
        command.envs(setup(folder.path())).stdin(Stdio::null());
        let mut child = command.stdout(output.try_clone()?).stderr(output.try_clone()?).spawn()?;
        let status = child.wait_timeout(TIME_LIMIT)?;
        if status.is_none() {
            child.kill()?;
            child.wait()?;
        }
        let mut bytes = Vec::new();
        output.rewind()?;
        output.read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        Ok(match status {
            Some(status) if status.success() && text == FINISHED => Ok(()),
            Some(status) => Err(format!("{status}, and printed:\n{text}")),
            None => Err(format!("it hung, and printed:\n{text}")),
        })
    };
    attempt().map_err(|error| format!("the child cannot be run: {error}"))?
}
