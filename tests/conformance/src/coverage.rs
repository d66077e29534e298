//! The routes that a queue's dispatcher gives.

use mathmux::{Query, Queue, Routine};

/// Each route that a routine takes on a queue, with the types that take it. A hole is `none`.
pub fn routes(queue: &Queue, routine: Routine) -> Vec<(String, Vec<String>)> {
    let mut groups: Vec<(String, Vec<String>)> = Vec::new();
    for &types in routine.types() {
        let route = queue
            .route(Query::new(routine, types))
            .map_or("none".into(), |plan| plan.route.to_string());
        match groups.iter_mut().find(|(known, _)| *known == route) {
            Some((_, all)) => all.push(types.to_string()),
            None => groups.push((route, vec![types.to_string()])),
        }
    }
    groups
}

/// Those routes as a cell of the support table.
pub fn summary(routes: &[(String, Vec<String>)]) -> String {
    let each = |(route, types): &(String, Vec<String>)| format!("{route} ({})", types.join(" "));
    match routes {
        [(route, _)] => route.clone(),
        _ => routes.iter().map(each).collect::<Vec<_>>().join(", "),
    }
}
