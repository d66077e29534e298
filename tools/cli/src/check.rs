//! `mathmux check`

use crate::{Report, Target, table};
use mathmux::{DeviceKind, Queue};
use mathmux_conformance::{Case, Effort, KNOWN_DEFECTS, Verdict, cases};
use serde_json::json;
use std::io::IsTerminal;
use std::time::Instant;

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
    skipped: usize,
    /// Of those that passed.
    on_host: usize,
}

pub fn report(targets: &[Target], full: bool, names: &[String]) -> Result<Report, String> {
    let (mut cases, effort) = (cases(), if full { Effort::Full } else { Effort::Usual });
    let has_name = |case: &Case, name: &str| [case.domain, case.name].contains(&name);
    if let Some(name) = names.iter().find(|name| !cases.iter().any(|case| has_name(case, name))) {
        return Err(format!(
            "no domain or case is called `{name}`; a row of `mathmux coverage` goes by its first function"
        ));
    }
    cases.retain(|case| names.is_empty() || names.iter().any(|name| has_name(case, name)));
    let domains: Vec<&[Case]> = cases.chunk_by(|a, b| a.domain == b.domain).collect();
    let header = ["device"].into_iter().chain(domains.iter().map(|cases| cases[0].domain));
    let (mut rows, mut json) = (vec![header.map(str::to_owned).collect::<Vec<_>>()], Vec::new());
    let mut is_success = true;
    for target in targets {
        let device = target.queue.device();
        let mut row = vec![device.to_string()];
        for cases in &domains {
            let Tally { passed, failed, skipped, on_host } = run(target, cases, effort);
            is_success &= failed == 0;
            let others =
                [(on_host, "of them on the host"), (failed, "FAILED"), (skipped, "skipped")]
                    .into_iter()
                    .filter(|&(count, _)| count > 0);
            row.push(others.fold(format!("{passed} passed"), |cell, (count, what)| {
                format!("{cell}, {count} {what}")
            }));
            json.push(json!({
                "device": device.selector, "domain": cases[0].domain,
                "passed": passed, "failed": failed, "skipped": skipped,
            }));
        }
        rows.push(row);
    }
    Ok(Report { text: table::render(&rows), json: json.into(), is_success })
}

/// Runs one domain, with progress on standard error.
fn run(Target { selector, queue }: &Target, cases: &[Case], effort: Effort) -> Tally {
    let (name, start) = (&queue.device().selector, Instant::now());
    let is_terminal = std::io::stderr().is_terminal();
    let clear = if is_terminal { "\r\x1b[K" } else { "" };
    let mut tally = Tally::default();
    // The host route would hide a kernel that this GPU's compiler refuses.
    let strict = (queue.device().kind == DeviceKind::Gpu)
        .then(|| Queue::builder().selector(selector).host_route(false).open());
    for (index, case) in cases.iter().enumerate() {
        let label = format!("{name} {}::{} {}", case.domain, case.name, case.types);
        if is_terminal {
            eprint!("{clear}[{}/{}] {label}", index + 1, cases.len());
        }
        let run_on = |queue: &Queue| case.run(queue, selector, effort, KNOWN_DEFECTS);
        let verdict = match strict.iter().flatten().map(run_on).next() {
            Some(Verdict::Failed(why))
                if why.contains("host route") || why.contains("Unsupported") =>
            {
                let verdict = run_on(queue);
                if matches!(verdict, Verdict::Passed) {
                    tally.on_host += 1;
                    eprintln!("{clear}on the host: {label}");
                }
                verdict
            }
            verdict => verdict.unwrap_or_else(|| run_on(queue)),
        };
        match verdict {
            Verdict::Passed => tally.passed += 1,
            Verdict::Failed(why) => {
                tally.failed += 1;
                eprintln!("{clear}FAILED {label}: {why}");
            }
            Verdict::Skipped(why) => {
                tally.skipped += 1;
                eprintln!("{clear}skipped {label}: {why}");
            }
        }
    }
    eprintln!(
        "{clear}{name} {}: {} cases in {:.1?}",
        cases[0].domain,
        cases.len(),
        start.elapsed()
    );
    tally
}
