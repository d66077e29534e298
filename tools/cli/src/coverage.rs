//! `mathmux coverage`

use crate::{Report, Target, table};
use mathmux::Routine;
use mathmux_conformance::coverage::{routes, summary};
use serde_json::json;

pub fn report(targets: &[Target]) -> Report {
    let devices = targets.iter().map(|target| target.queue.device().selector.clone());
    let mut rows = vec![
        ["domain".to_owned(), "routine".to_owned()].into_iter().chain(devices).collect::<Vec<_>>(),
    ];
    let mut json = Vec::new();
    for routine in Routine::all() {
        let domain = routine.domain().to_string();
        let mut row = vec![domain.clone(), routine.functions().join(", ")];
        for Target { queue, .. } in targets {
            let groups = routes(queue, routine);
            for (name, (route, types)) in
                routine.functions().iter().flat_map(|name| groups.iter().map(move |g| (name, g)))
            {
                let device = &queue.device().selector;
                json.push(json!({"device": device, "domain": domain, "routine": name, "types": types, "route": route}));
            }
            row.push(summary(&groups));
        }
        rows.push(row);
    }
    Report { text: table::render(&rows), json: json.into(), is_success: true }
}
