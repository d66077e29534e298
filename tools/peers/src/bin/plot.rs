//! Draws speed against size: `plot OUTPUT.svg TITLE=BENCH.json...`, with a panel for the single
//! calls and one for the batches of each file that `mathmux bench --json` wrote.

use mathmux_peers::Outcome;
use plotters::prelude::*;
use std::collections::BTreeMap;

/// Each routine's sizes and speeds.
type Panel = BTreeMap<String, Vec<(f64, f64)>>;

/// The plain `f64` cases up to order 32.
fn panels(title: &str, file: &str) -> Outcome<BTreeMap<String, Panel>> {
    let rows: Vec<serde_json::Value> = serde_json::from_slice(&std::fs::read(file)?)?;
    let mut panels = BTreeMap::<_, Panel>::new();
    for row in rows {
        let case = row["case"].as_str().and_then(|case| case.split_once(" f64 n="));
        let (Some((routine, n)), Some(ours), Some(peer)) =
            (case, row["ours_ns"].as_f64(), row["peer_ns"].as_f64())
        else {
            continue;
        };
        let (routine, form) = routine
            .strip_suffix("_batch")
            .map_or((routine, "single calls"), |name| (name, "batches"));
        if n.parse::<f64>()? <= 32.0 && routine != "dot" {
            let panel = panels.entry(format!("{title}, {form}")).or_default();
            panel.entry(routine.to_owned()).or_default().push((n.parse()?, peer / ours));
        }
    }
    Ok(panels)
}

fn main() -> Outcome {
    const USAGE: &str = "usage: plot OUTPUT.svg TITLE=BENCH.json...";
    let (mut arguments, mut all) = (std::env::args().skip(1), Vec::new());
    let output = arguments.next().ok_or(USAGE)?;
    for argument in arguments {
        let (title, file) = argument.split_once('=').ok_or(USAGE)?;
        all.extend(panels(title, file)?);
    }
    let picture = SVGBackend::new(&output, (340 * all.len() as u32, 340)).into_drawing_area();
    picture.fill(&WHITE)?;
    for ((title, panel), area) in all.iter().zip(picture.split_evenly((1, all.len()))) {
        let most = panel.values().flatten().fold(4.0, |most, point| point.1.max(most));
        let mut chart = ChartBuilder::on(&area)
            .caption(title, ("sans-serif", 16))
            .margin(8)
            .x_label_area_size(32)
            .y_label_area_size(44)
            .build_cartesian_2d(1.0..33.0, (0.25..1.2 * most).log_scale().base(2.0))?;
        let whole = |value: &f64| value.to_string();
        let mut mesh = chart.configure_mesh();
        mesh.max_light_lines(0).x_label_formatter(&whole).y_label_formatter(&whole);
        mesh.x_desc("order").y_desc("times the vendor's speed").draw()?;
        for (index, (routine, points)) in panel.iter().enumerate() {
            let style = Palette99::pick(2 * index + 1).stroke_width(2);
            let line = chart.draw_series(LineSeries::new(points.iter().copied(), style))?;
            line.label(routine)
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 14, y)], style));
        }
        chart.configure_series_labels().position(SeriesLabelPosition::UpperRight).draw()?;
    }
    Ok(picture.present()?)
}
