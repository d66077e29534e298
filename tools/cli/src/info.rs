//! `mathmux info`

use crate::Report;
use mathmux::{Device, ErrorKind, Library, Queue, Rejection};
use mathmux_distributed::Installation;
use serde_json::json;

pub fn report(selector: Option<&str>, verbose: bool) -> mathmux::Result<Report> {
    let (usable, rejected) = match selector {
        None => {
            let all = mathmux::devices();
            (all.usable, all.rejected)
        }
        Some(selector) => selected(selector)?,
    };
    let mut lines: Vec<String> =
        usable.iter().flat_map(|device| describe(device, verbose)).collect();
    let scalapacks =
        if selector.is_none() { mathmux_distributed::installations() } else { Vec::new() };
    lines.extend(
        scalapacks
            .iter()
            .map(|found| format!("For mathmux-distributed: {found} ({})", found.path.display())),
    );
    if verbose && !rejected.is_empty() {
        lines.extend((!usable.is_empty()).then(String::new));
        lines.push("Turned down:".into());
        for Rejection { backend, path, reason, advice, .. } in &rejected {
            let path = path.as_ref().map_or(String::new(), |path| format!("{}: ", path.display()));
            lines.push(format!("  {backend}: {path}{reason}"));
            lines.push(format!("    to use it: {advice}"));
        }
    }
    let library = |l: &Library| json!({"path": l.path.to_string_lossy(), "version": l.version});
    let device = |d: &Device| {
        let libraries: Vec<_> = d.libraries.iter().map(library).collect();
        json!({"selector": d.selector, "kind": d.kind.to_string(), "name": d.name, "libraries": libraries})
    };
    let rejection = |r: &Rejection| json!({"backend": r.backend, "path": r.path.as_ref().map(|path| path.to_string_lossy()), "reason": r.reason});
    let scalapack = |found: &Installation| json!({"path": found.path.to_string_lossy(), "mpi": found.mpi.to_string()});
    Ok(Report {
        text: lines.iter().map(|line| format!("{line}\n")).collect(),
        json: json!({
            "devices": usable.iter().map(device).collect::<Vec<_>>(),
            "scalapack": scalapacks.iter().map(scalapack).collect::<Vec<_>>(),
            "rejected": rejected.iter().map(rejection).collect::<Vec<_>>(),
        }),
        is_success: !usable.is_empty(),
    })
}

/// The device that a selector opens, and what was turned down among the backends that it covers.
fn selected(selector: &str) -> mathmux::Result<(Vec<Device>, Vec<Rejection>)> {
    let usable = match Queue::open(selector) {
        Ok(queue) => vec![queue.device().clone()],
        Err(error) if error.kind() == ErrorKind::Unavailable => {
            eprintln!("mathmux: {error}");
            Vec::new()
        }
        Err(error) => return Err(error),
    };
    let words = selector.to_lowercase().replace(char::is_whitespace, "");
    let words: Vec<_> = words.split(',').filter_map(|item| item.split(':').next()).collect();
    let is_covered = |rejection: &Rejection| {
        let kind = if ["cuda", "rocm", "sycl"].contains(&rejection.backend.as_str()) {
            "gpu"
        } else {
            "cpu"
        };
        words.iter().any(|word| ["auto", kind, &rejection.backend].contains(word))
    };
    Ok((usable, mathmux::devices().rejected.into_iter().filter(is_covered).collect()))
}

fn describe(device: &Device, verbose: bool) -> Vec<String> {
    let named = |library: &Library| match &library.version {
        Some(version) => format!("{} {version}", library.name),
        None => library.name.clone(),
    };
    let mut line = device.to_string();
    let others: Vec<String> =
        device.libraries.iter().map(named).filter(|name| !device.name.starts_with(name)).collect();
    if !others.is_empty() {
        line += &format!(" ({})", others.join(", "));
    }
    let mut lines = vec![line];
    if verbose {
        lines.extend(
            device
                .libraries
                .iter()
                .map(|library| format!("    {}: {}", named(library), library.path.display())),
        );
        lines.extend(device.notes.iter().map(|note| format!("    note: {note}")));
    } else if device.selector.starts_with("rocm") {
        lines[0] += "; this backend has not run on AMD hardware";
    } else if device.selector.starts_with("sycl") {
        lines[0] += "; this backend has not run on an Intel GPU";
    }
    lines
}
