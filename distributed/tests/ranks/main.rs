//! Real jobs under both MPIs. Each test starts this program again under a launcher, with a scenario for its ranks.

mod answers;
mod failures;

use mathmux_support::{Test, find, has_program};
use std::path::PathBuf;
use std::process::{Command, Output};

const SCENARIO: &str = "MATHMUX_TEST_SCENARIO";
/// What each rank prints when its scenario has ended well.
const DONE: &str = "<done>";

#[derive(Clone, Copy)]
struct Stack {
    name: &'static str,
    launcher: &'static str,
    scalapack: &'static str,
}

const OPEN_MPI: Stack = Stack {
    name: "openmpi",
    launcher: "mpirun.openmpi",
    scalapack: "/usr/lib/*/libscalapack-openmpi.so.2.2",
};
const MPICH: Stack = Stack {
    name: "mpich",
    launcher: "mpirun.mpich",
    scalapack: "/usr/lib/*/libscalapack-mpich.so.2.2",
};
const MKL: &str = "venv/lib/libmkl_scalapack_lp64.so.*";

impl Stack {
    fn test(self, name: &str, body: impl FnOnce() + 'static) -> Test {
        Test::new(format!("{}::{name}", self.name), body)
            .needs("an MPI launcher", move || has_program(self.launcher))
            .needs("ScaLAPACK", move || find(self.scalapack).is_some())
    }

    /// A job on this stack's ScaLAPACK. With no ranks, the program is started without a launcher.
    fn job(self, ranks: usize, program: PathBuf) -> Command {
        let mut job = Command::new(if ranks == 0 { program.clone() } else { self.launcher.into() });
        if ranks > 0 {
            job.args(["-n", &ranks.to_string()]).arg(program);
        }
        let allowed = [
            "OMPI_ALLOW_RUN_AS_ROOT",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM",
            "OMPI_MCA_rmaps_base_oversubscribe",
            "OMPI_MCA_mpi_yield_when_idle",
        ];
        job.envs(allowed.map(|name| (name, "1")))
            .env("MPIEXEC_TIMEOUT", "280")
            .env("MATHMUX_SCALAPACK_PATH", find(self.scalapack).unwrap());
        job
    }

    fn scenario(self, ranks: usize, name: &str) -> Command {
        let mut job = self.job(ranks, std::env::current_exe().unwrap());
        job.env(SCENARIO, name);
        if self.launcher == MPICH.launcher && ranks > 2 {
            // MPICH has to be loaded first too, or it would be isolated from this.
            job.env("LD_PRELOAD", format!("{}:libmpich.so.12", yielding().display()));
        }
        job
    }

    fn passes(self, ranks: usize, name: &'static str) -> Test {
        self.test(&format!("{name}::on_{ranks}"), move || {
            assert_all_done(&mut self.scenario(ranks, name), ranks.max(1))
        })
    }
}

/// MPICH waits by spinning, so with more ranks than cores each message would cost a time slice. This makes it yield.
fn yielding() -> PathBuf {
    const SOURCE: &str = "#define _GNU_SOURCE
        #include <dlfcn.h>
        #include <sched.h>
        unsigned ucp_worker_progress(void* worker) {
            static unsigned (*progress)(void*);
            if (!progress) progress = dlsym(dlopen(\"libucp.so.0\", RTLD_NOW), \"ucp_worker_progress\");
            unsigned events = progress(worker);
            if (!events) sched_yield();
            return events;
        }";
    mathmux_support::shared_library(&mathmux_support::folder(), "libyielding.so", SOURCE, &[])
}

fn text(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into()
}

fn assert_all_done(job: &mut Command, ranks: usize) {
    let output = job.output().unwrap();
    let text = text(&output);
    // ScaLAPACK prints this, and may go on, when an inner routine refuses an argument.
    assert!(
        output.status.success()
            && text.matches(DONE).count() == ranks
            && !text.contains("illegal value"),
        "{text}"
    );
}

fn assert_fails(job: &mut Command, cause: &str) {
    let output = job.output().unwrap();
    let text = text(&output);
    assert!(
        !output.status.success()
            && text.contains(cause)
            && !text.contains(DONE)
            && !text.to_lowercase().contains("time"),
        "{text}"
    );
}

/// `cargo test` builds it beside the folder of this program.
fn example() -> PathBuf {
    std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("examples/distributed_solve")
}

fn example_agrees(stack: Stack) {
    let [alone, together] = [0, 4].map(|ranks| {
        // Nothing is pinned, so the launcher decides.
        let output = stack
            .job(ranks, example())
            .arg("300")
            .env_remove("MATHMUX_SCALAPACK_PATH")
            .env_remove("VIRTUAL_ENV")
            .output()
            .unwrap();
        let text = text(&output);
        assert!(
            output.status.success() && text.contains(if ranks == 0 { "1×1" } else { "2×2" }),
            "{text}"
        );
        ["residual = ", "norm(x) = "].map(|label| {
            text.lines().find_map(|line| line.strip_prefix(label)).unwrap().parse::<f64>().unwrap()
        })
    });
    assert!(
        alone[0].max(together[0]) < 1e-11 && (alone[1] / together[1] - 1.0).abs() < 1e-9,
        "{alone:?} and {together:?}"
    );
}

fn run_scenario(name: &str) -> mathmux::Result<()> {
    match name {
        "answers" => answers::all(),
        "errors" => failures::errors(),
        "allocation" => failures::allocation(),
        "early_end" => failures::early_end(),
        "panic" => failures::panic(),
        "communicator" => failures::communicator(),
        _ => unreachable!("no test names it"),
    }
}

fn main() {
    if let Ok(name) = std::env::var(SCENARIO) {
        run_scenario(&name).unwrap();
        return println!("{DONE}");
    }
    let mut tests = Vec::new();
    for (stack, other) in [(OPEN_MPI, MPICH), (MPICH, OPEN_MPI)] {
        tests.extend(
            [0, 1, 2, 4, 6].map(|ranks| stack.passes(ranks, "answers").repetition(ranks == 0)),
        );
        tests.extend(
            [
                (1, "errors"),
                (4, "errors"),
                (2, "allocation"),
                (4, "early_end"),
                (6, "communicator"),
            ]
            .map(|(ranks, name)| stack.passes(ranks, name)),
        );
        tests.push(stack.test("a_panic_ends_the_job", move || {
            assert_fails(&mut stack.scenario(4, "panic"), "rank 2 gives up")
        }));
        tests.push(
            stack
                .test("example", move || example_agrees(stack))
                .needs("the example's program", || example().exists()),
        );

        let mixed = Stack { scalapack: other.scalapack, ..stack };
        tests.push(mixed.test("the_other_mpi_is_refused", move || {
            assert_fails(&mut mixed.scenario(2, "answers"), "and this job runs on")
        }));
        let unknown_launcher = move || {
            assert_fails(
                stack.scenario(0, "answers").env("SLURM_STEP_NUM_TASKS", "3"),
                "3 processes were started",
            )
        };
        tests.push(stack.test("a_lone_rank_of_a_larger_job_is_refused", unknown_launcher));
        let mkl = Stack { scalapack: MKL, ..stack };
        tests.push(mkl.test("mkl", move || assert_all_done(&mut mkl.scenario(4, "answers"), 4)));
    }
    mathmux_support::main(tests, Vec::new())
}
