//! Solves `A x = (1, …, 1)` for the matrix in a Matrix Market file, on the device that
//! `MATHMUX_DEVICE` selects. A matrix that is not square gets the shortest least-squares solution.
//!
//! The matrix is stored densely, at 8 bytes an element if it is real and 16 if it is complex: twice
//! if it is square, and otherwise about five times.

use mathmux::{Matrix, Queue, Scalar, Vector, blas, c64, linalg};
use nalgebra_sparse::CooMatrix;
use nalgebra_sparse::io::{MatrixMarketScalar, load_coo_from_matrix_market_str};
use std::collections::HashMap;
use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

type Outcome<T> = Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [path] = &arguments[..] else {
        eprintln!("usage: solve FILE.mtx");
        return ExitCode::from(2);
    };
    match run(Path::new(path)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{}: {error}", path.display());
            ExitCode::FAILURE
        }
    }
}

fn run(path: &Path) -> Outcome<()> {
    let bytes = std::fs::read(path)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let text = tidy(&text);
    let header: Vec<&str> = text.lines().next().unwrap_or_default().split(' ').collect();
    match header[..] {
        ["%%matrixmarket", _, _, "complex", _] => solve(&read::<c64>(&text)?, |value| value),
        ["%%matrixmarket", _, _, "integer", _] => solve(&read::<i64>(&text)?, |value| value as f64),
        ["%%matrixmarket", _, _, "pattern", _] => {
            Err("it is a pattern, which has no values".into())
        }
        ["%%matrixmarket", ..] => solve(&read::<f64>(&text)?, |value| value),
        _ => Err("it does not start with `%%MatrixMarket`; if it is compressed, unpack it".into()),
    }
}

/// The header and the data, without the spacing and the comments that the reader is strict about.
/// Blank lines stand in for what goes, where they may, so that messages name the right line.
fn tidy(text: &str) -> String {
    let (mut tidied, mut lines_kept) = (String::new(), 0);
    for line in text.replace("\r\n", "\n").split(['\n', '\r']) {
        let words: Vec<&str> = line.split_whitespace().collect();
        let is_filler = words.first().is_none_or(|word| word.starts_with('%') && lines_kept > 0);
        match (is_filler, lines_kept) {
            (true, 0) => continue,
            (true, 1) => tidied.push('%'),
            (true, _) => {}
            (false, 0) => tidied += &words.join(" ").to_lowercase(),
            (false, _) => tidied += &words.join(" "),
        }
        lines_kept += usize::from(!is_filler);
        tidied.push('\n');
    }
    tidied
}

fn read<V: MatrixMarketScalar>(text: &str) -> Outcome<CooMatrix<V>> {
    // The reader panics on some malformed lines, such as a complex entry in a real file.
    std::panic::set_hook(Box::new(|_| ()));
    let outcome = std::panic::catch_unwind(|| load_coo_from_matrix_market_str(text));
    drop(std::panic::take_hook());
    Ok(outcome
        .map_err(|_| "its size line or an entry does not match its header")?
        .map_err(|error| format!("it is not valid Matrix Market. {error}"))?)
}

fn solve<V: Copy, T: Scalar>(file: &CooMatrix<V>, convert: impl Fn(V) -> T) -> Outcome<()> {
    let (rows, cols) = (file.nrows(), file.ncols());
    let count = file.nnz();
    if rows == cols && count < rows {
        return Err(
            format!("the matrix is singular: {count} entries leave a row of {rows} empty").into()
        );
    }
    // A size line alone should not be able to ask for much memory.
    if count < rows.max(cols) && rows.saturating_mul(cols) > 1 << 24 {
        return Err(format!("the matrix is {rows}×{cols} with only {count} entries; remove its empty rows and columns").into());
    }
    let mut entries = HashMap::<_, T>::new();
    for (i, j, &value) in file.triplet_iter() {
        let value = convert(value);
        if !value.modulus().into().is_finite() {
            return Err(format!("entry ({}, {}) is {value}", i + 1, j + 1).into());
        }
        *entries.entry((i, j)).or_default() += value;
    }

    let q = Queue::new()?;
    let a =
        Matrix::from_fn(&q, rows, cols, |i, j| entries.get(&(i, j)).copied().unwrap_or_default())?;
    let mut b = Vector::full(&q, rows, T::one())?;
    let x = if rows == cols { linalg::solve(&q, &a, &b)? } else { linalg::lstsq(&q, &a, &b)?.x };

    let norm_b: f64 = blas::nrm2(&q, &b)?.into();
    blas::gemv(&q, T::one(), &a, x.col(0)?, -T::one(), &mut b)?;
    println!("{}", q.device());
    println!("residual = {:.2e}", blas::nrm2(&q, &b)?.into() / norm_b.max(1.0));
    println!("norm(x) = {:.11e}", blas::nrm2(&q, x.col(0)?)?);
    Ok(())
}
