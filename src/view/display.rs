//! Printing elements.

use super::{BatchMut, BatchRef, MatMut, MatRef, VecMut, VecRef, describe};
use crate::dispatch::copy_on_host;
use crate::{Batch, Element, Matrix, Queue, Result, Vector};
use mathmux_api::{Input, Output, Shape, memory};
use std::fmt::{self, Display, Write};
use std::ops::Range;

/// What is shown at each end of a long axis: rows, columns and matrices.
const EDGES: [usize; 3] = [6, 4, 2];

/// The parts of an axis that are shown. `{:#}` shows all.
fn shown(len: usize, edge: usize, f: &fmt::Formatter<'_>) -> Vec<Range<usize>> {
    if f.alternate() || len <= 2 * edge + 1 {
        std::iter::once(0..len).collect()
    } else {
        vec![0..edge, len - edge..len]
    }
}

fn cell<T: Element>(value: T, f: &fmt::Formatter<'_>) -> String {
    match f.precision() {
        Some(precision) => format!("{value:.precision$}"),
        // Unlike `Display`, this gives very large and small floats an exponent.
        None if !T::TYPE.is_complex() => format!("{value:?}"),
        None => value.to_string(),
    }
}

/// The shown part of one matrix as text, with dots for the rest.
fn cells<T: Element>(
    q: Option<&Queue>,
    matrix: Input<T>,
    edges: [usize; 2],
    f: &fmt::Formatter<'_>,
) -> Result<Vec<Vec<String>>> {
    let mut lines: Vec<Vec<String>> = Vec::new();
    for rows in shown(matrix.rows(), edges[0], f) {
        if let Some(line) = lines.last() {
            lines.push(vec!["⋮".to_owned(); line.len()]);
        }
        let first = lines.len();
        lines.resize(first + rows.len(), Vec::new());
        for cols in shown(matrix.cols(), edges[1], f) {
            let block = matrix.block(rows.start, cols.start, rows.len(), cols.len());
            let len = Shape(block.shape).checked_len(T::TYPE)?;
            let mut values = memory::collect(std::iter::repeat_n(T::default(), len))?;
            let target = Output::from_slice(&mut values).reshaped(block.shape);
            match q {
                Some(q) => q.copy(block, target)?,
                None => copy_on_host(block, target)?,
            }
            for (i, line) in lines[first..].iter_mut().enumerate() {
                line.extend((cols.start > 0).then(|| "…".to_owned()));
                line.extend(values[i..].iter().step_by(rows.len()).map(|&value| cell(value, f)));
            }
        }
    }
    Ok(lines)
}

/// Prints a vector on one line, and a matrix in aligned columns.
fn display<T: Element>(
    name: &str,
    view: Input<T>,
    q: Option<&Queue>,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    let (is_vector, is_batch) = (name.starts_with("Vec"), name.starts_with("Batch"));
    if view.is_empty() || view.on_device && q.is_none() {
        return describe(name, &view, f);
    }
    let (view, edges) = match is_vector {
        true => (view.t(), [1, EDGES[0]]),
        false => (view, [EDGES[0], EDGES[1]]),
    };
    let mut text = String::new();
    for k in shown(view.count(), EDGES[2], f).into_iter().flatten() {
        if is_batch {
            writeln!(text, "matrix {k}:")?;
        }
        let lines = match cells(q, view.narrowed(2, k, 1), edges, f) {
            Ok(lines) => lines,
            // An error of `fmt`'s own would make `println!` panic.
            Err(error) => return write!(f, "<{error}>"),
        };
        let width = |j: usize| {
            lines
                .iter()
                .fold(f.width().unwrap_or(0), |width, line| width.max(line[j].chars().count()))
        };
        let widths: Vec<usize> = (0..lines[0].len()).map(width).collect();
        for line in &lines {
            let padded = line.iter().zip(&widths).map(|(cell, &width)| format!("{cell:>width$}"));
            writeln!(text, "[{}]", padded.collect::<Vec<_>>().join("  "))?;
        }
    }
    f.write_str(text.trim_end())
}

macro_rules! displays {
    ($doc:literal, |$this:pat_param| $queue:expr; $($Type:ident$(<$l:lifetime>)?),*) => {$(
        /// Prints the elements, with the format's precision and width. The middle of a long axis is left
        /// out, unless the format is `{:#}`.
        #[doc = $doc]
        impl<T: Element> Display for $Type<$($l,)? T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let $this = self;
                display(stringify!($Type), self.input(), $queue, f)
            }
        }
    )*};
}

displays!("This waits for a GPU.", |owned| Some(owned.queue()); Vector, Matrix, Batch);
displays! {
    "A view of a GPU's memory has no queue to read it with, and prints as it does for `Debug`.", |_| None;
    VecRef<'_>, VecMut<'_>, MatRef<'_>, MatMut<'_>, BatchRef<'_>, BatchMut<'_>
}
