//! The measurements, as tables and as JSON.

use super::cases::Case;
use crate::table;
use serde_json::json;

/// Nanoseconds for one call.
pub struct Row {
    pub device: String,
    pub case: Case,
    pub ours: f64,
    /// The fastest, unless no library has the routine.
    pub peer: Option<(String, f64)>,
    pub floor: f64,
}

impl Row {
    fn speed(&self) -> f64 {
        self.peer.as_ref().map_or(f64::NAN, |(_, time)| time / self.ours)
    }
}

fn duration(nanoseconds: f64) -> String {
    let units = [(1e6, "ms"), (1e3, "µs")];
    let (size, unit) =
        units.into_iter().find(|&(size, _)| nanoseconds >= size).unwrap_or((1.0, "ns"));
    format!("{:.1}{unit}", nanoseconds / size)
}

fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}

pub fn text(rows: &[Row]) -> String {
    let header =
        |names: &[&str]| vec![names.iter().map(|&name| name.to_owned()).collect::<Vec<_>>()];
    let mut each =
        header(&["device", "case", "ours", "peer", "its time", "speed", "floor", "floor / ours"]);
    for row @ Row { device, case, ours, peer, floor } in rows {
        let (name, time) =
            peer.as_ref().map_or(("none", String::new()), |(name, time)| (name, duration(*time)));
        let (speed, share) =
            (format!("{:.2}×", row.speed()), format!("{:.0}%", 100.0 * floor / ours));
        each.push(vec![
            device.clone(),
            case.to_string(),
            duration(*ours),
            name.into(),
            time,
            speed,
            duration(*floor),
            share,
        ]);
    }
    let mut means =
        header(&["device", "series", "sizes", "least speed", "mean speed", "mean floor / ours"]);
    let series = rows.chunk_by(|a, b| a.device == b.device && a.case.series() == b.case.series());
    for rows in series.filter(|rows| rows.len() > 3) {
        means.push(vec![
            rows[0].device.clone(),
            rows[0].case.series(),
            format!("{} to {}", rows[0].case.n, rows[rows.len() - 1].case.n),
            format!("{:.2}×", rows.iter().map(Row::speed).fold(f64::INFINITY, f64::min)),
            format!("{:.2}×", geometric_mean(rows.iter().map(Row::speed))),
            format!("{:.0}%", 100.0 * geometric_mean(rows.iter().map(|row| row.floor / row.ours))),
        ]);
    }
    table::render(&each)
        + &if means.len() > 1 { format!("\n{}", table::render(&means)) } else { String::new() }
}

pub fn json(rows: &[Row]) -> serde_json::Value {
    let object = |Row { device, case, ours, peer, .. }: &Row| {
        let (peer, time) = peer.clone().unzip();
        json!({"device": device, "case": case.to_string(), "ours_ns": ours, "peer": peer, "peer_ns": time})
    };
    rows.iter().map(object).collect()
}
