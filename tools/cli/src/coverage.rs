//! `mathmux coverage`

use crate::{Report, Target, table};
use mathmux::{Query, Queue, Routine};
use serde_json::json;

/// A hole, in place of a route.
const NONE: &str = "none";

/// Each route that a routine takes on a queue, with the types that take it.
fn routes(queue: &Queue, routine: Routine) -> Vec<(String, Vec<String>)> {
    let mut groups: Vec<(String, Vec<String>)> = Vec::new();
    for &types in routine.types() {
        let route = queue
            .route(Query::new(routine, types))
            .map_or(NONE.into(), |plan| plan.route.to_string());
        match groups.iter_mut().find(|(known, _)| *known == route) {
            Some((_, all)) => all.push(types.to_string()),
            None => groups.push((route, vec![types.to_string()])),
        }
    }
    groups
}

pub fn report(targets: &[Target]) -> Report {
    let devices = targets.iter().map(|target| target.queue.device().selector.clone());
    let mut rows = vec![
        ["domain".to_owned(), "routine".to_owned()].into_iter().chain(devices).collect::<Vec<_>>(),
    ];
    let mut json = Vec::new();
    for &routine in Routine::ALL {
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
            row.push(match &groups[..] {
                [(route, _)] => route.clone(),
                _ => groups
                    .iter()
                    .map(|(route, types)| format!("{route} ({})", types.join(" ")))
                    .collect::<Vec<_>>()
                    .join(", "),
            });
        }
        rows.push(row);
    }
    Report { text: table::render(&rows), json: json.into(), is_success: true }
}
