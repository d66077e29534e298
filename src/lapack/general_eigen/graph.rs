//! A matrix as a graph, with an edge for each element that is not zero: its strong components, and
//! the diagonal similarity that evens out the edges' weights.
//!
//! Weights are logarithms, so nothing here overflows or underflows, however the matrix is scaled.

use crate::Result;
use mathmux_api::memory;

/// The strong components of a graph on `0..n`, by Tarjan's algorithm. Each comes after all that it
/// has an edge to, and lists its vertices in ascending order.
pub(super) fn strong_components(
    n: usize,
    has_edge: impl Fn(usize, usize) -> bool,
) -> Vec<Vec<usize>> {
    const UNSEEN: usize = usize::MAX;
    const DONE: usize = usize::MAX - 1;
    // For each vertex, the lowest place in `pending` that it is known to reach.
    let mut lowest = vec![UNSEEN; n];
    let (mut components, mut pending, mut path) = (Vec::new(), Vec::new(), Vec::new());
    for root in 0..n {
        let mut next = (lowest[root] == UNSEEN).then_some(root);
        loop {
            if let Some(vertex) = next {
                lowest[vertex] = pending.len();
                path.push((vertex, pending.len(), 0..n));
                pending.push(vertex);
            }
            let Some((vertex, place, untried)) = path.last_mut() else { break };
            let (vertex, place) = (*vertex, *place);
            next = untried.filter(|&to| has_edge(vertex, to)).find(|&to| {
                lowest[vertex] = lowest[vertex].min(lowest[to]);
                lowest[to] == UNSEEN
            });
            if next.is_some() {
                continue;
            }
            path.pop();
            if lowest[vertex] == place {
                let mut component = pending.split_off(place);
                component.sort_unstable();
                component.iter().for_each(|&member| lowest[member] = DONE);
                components.push(component);
            } else if let Some(&(parent, ..)) = path.last() {
                lowest[parent] = lowest[parent].min(lowest[vertex]);
            }
        }
    }
    components
}

/// For each row, or for each column, the elements that are not zero.
struct Lines {
    starts: Vec<usize>,
    /// The other index, and the binary logarithm of the magnitude.
    elements: Vec<(u32, f32)>,
}

impl Lines {
    fn of(&self, line: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let elements = &self.elements[self.starts[line]..self.starts[line + 1]];
        elements.iter().map(|&(other, weight)| (other as usize, f64::from(weight)))
    }

    fn transposed(&self) -> Result<Lines> {
        let mut starts = vec![0; self.starts.len()];
        self.elements.iter().for_each(|&(other, _)| starts[other as usize + 1] += 1);
        (1..starts.len()).for_each(|line| starts[line] += starts[line - 1]);
        let (mut next, mut elements) =
            (starts.clone(), memory::with_capacity(self.elements.len())?);
        elements.resize(self.elements.len(), (0, 0.0));
        for line in 0..starts.len() - 1 {
            for (other, weight) in self.of(line) {
                elements[next[other]] = (line as u32, weight as f32);
                next[other] += 1;
            }
        }
        Ok(Lines { starts, elements })
    }
}

/// The binary logarithm of the Euclidean norm of some numbers, from theirs.
fn log_norm(logs: impl Iterator<Item = f64> + Clone) -> f64 {
    let largest = logs.clone().fold(f64::NEG_INFINITY, f64::max);
    let squares = logs.map(|log| ((2.0 * (log - largest)) as f32).exp2());
    largest + squares.map(f64::from).sum::<f64>().log2() / 2.0
}

/// An irreducible matrix. Exponents `d` stand for the similar matrix of `aᵢⱼ·2^(dⱼ − dᵢ)`.
pub(super) struct Graph {
    order: usize,
    columns: Lines,
    rows: Lines,
}

impl Graph {
    /// `weight` gives the binary logarithm of an element's magnitude, unless it is zero.
    pub fn new(order: usize, weight: impl Fn(usize, usize) -> Option<f32>) -> Result<Graph> {
        let (mut starts, mut elements) = (vec![0], memory::with_capacity(order * order)?);
        for j in 0..order {
            elements.extend((0..order).filter_map(|i| Some((i as u32, weight(i, j)?))));
            starts.push(elements.len());
        }
        let columns = Lines { starts, elements };
        Ok(Graph { order, rows: columns.transposed()?, columns })
    }

    /// Exponents that give each row about the norm of its column.
    pub fn balancing_exponents(&self) -> Vec<i64> {
        /// About one per cent of the norm.
        const GAIN: f64 = 1.0 / 64.0;
        /// Far more than a matrix needs, unless each sweep gains next to nothing.
        const MOST_SWEEPS: usize = 1000;
        let mut exponents = vec![0.0; self.order];
        let is_dense = self.columns.elements.len() > self.order * self.order * 3 / 4;
        if is_dense && !self.sweep(&mut exponents.clone()) {
            return vec![0; self.order];
        }
        // Sweeps pass an imbalance on by one edge at a time, and stall on a chain or a cycle. The
        // fit gives them a start that does not depend on the given units.
        let fitted = self.fitted_exponents();
        if self.log_norm(&fitted) < self.log_norm(&exponents) - GAIN {
            exponents = fitted.into_iter().map(f64::round).collect();
        }
        for _ in 0..MOST_SWEEPS {
            if !self.sweep(&mut exponents) {
                break;
            }
        }
        exponents.into_iter().map(|exponent| exponent as i64).collect()
    }

    /// The row, the column and the weight of each element.
    fn elements(&self) -> impl Iterator<Item = (usize, usize, f64)> + Clone {
        (0..self.order).flat_map(|j| self.columns.of(j).map(move |(i, weight)| (i, j, weight)))
    }

    fn log_norm(&self, d: &[f64]) -> f64 {
        log_norm(self.elements().map(|(i, j, weight)| weight + d[j] - d[i]))
    }

    /// One pass of Osborne's iteration, by the rule of LAPACK's `gebal`. Tells if it changed anything.
    ///
    /// The norms count the diagonal, so what is negligible beside that is left as it is (James,
    /// Langou and Lowery, 2014).
    fn sweep(&self, d: &mut [f64]) -> bool {
        let mut has_changed = false;
        for k in 0..self.order {
            let column = log_norm(self.columns.of(k).map(|(i, weight)| weight + d[k] - d[i]));
            let row = log_norm(self.rows.of(k).map(|(j, weight)| weight + d[j] - d[k]));
            let gap = (row - column).abs();
            let step = (gap / 2.0).round();
            // The sum of the two norms has to fall by a twentieth.
            if (-step).exp2() + (step - gap).exp2() < 0.95 * (1.0 + (-gap).exp2()) {
                d[k] += step.copysign(row - column);
                has_changed = true;
            }
        }
        has_changed
    }

    /// The exponents that make the weights beside the diagonal most alike, in the least-squares
    /// sense. The matrix that they give is the same for all that are diagonally similar.
    fn fitted_exponents(&self) -> Vec<f64> {
        let edges = || self.elements().filter(|(i, j, _)| i != j);
        let count = edges().count() as f64;
        // The gradient of half the squared distance of the edges' values from their mean.
        let gradient = |value: &dyn Fn(usize, usize, f64) -> f64| {
            let mean = edges().map(|(i, j, weight)| value(i, j, weight)).sum::<f64>() / count;
            let mut gradient = vec![0.0; self.order];
            edges().for_each(|(i, j, weight)| {
                let excess = value(i, j, weight) - mean;
                gradient[j] += excess;
                gradient[i] -= excess;
            });
            gradient
        };
        let dot = |x: &[f64], y: &[f64]| x.iter().zip(y).map(|(x, y)| x * y).sum::<f64>();
        // Conjugate gradients, which take up to one step for each vertex of a chain.
        let (mut d, mut residual) = (vec![0.0; self.order], gradient(&|_, _, weight| -weight));
        let (mut direction, mut square) = (residual.clone(), dot(&residual, &residual));
        for _ in 0..2 * self.order {
            if square.sqrt() * (self.order as f64) < 0.01 {
                break;
            }
            let change = gradient(&|i, j, _| direction[j] - direction[i]);
            let step = square / dot(&direction, &change);
            d.iter_mut().zip(&direction).for_each(|(d, along)| *d += step * along);
            residual.iter_mut().zip(&change).for_each(|(left, change)| *left -= step * change);
            let before = std::mem::replace(&mut square, dot(&residual, &residual));
            for (along, left) in direction.iter_mut().zip(&residual) {
                *along = left + square / before * *along;
            }
        }
        d
    }
}
