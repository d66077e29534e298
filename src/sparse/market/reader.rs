//! From the text of a Matrix Market file to its matrix, one line at a time.

use super::io_failure;
use crate::sparse::host::HostCsr;
use crate::{Error, Real, Result, Scalar};
use mathmux_api::factors::is_single;
use mathmux_api::{error, memory};
use std::collections::HashSet;
use std::fmt::Display;
use std::io::BufRead;

const LONGEST_LINE: usize = 1 << 20;
/// A side may be this long, or this many times the entries.
const ANY_SIDE: usize = 1 << 24;
const SIDE_FOR_AN_ENTRY: usize = 16;

/// The lines of a text, whichever way they end.
struct Lines<'a> {
    source: &'a mut dyn BufRead,
    line: Vec<u8>,
    /// That of the last line, counted from one.
    number: usize,
    /// Whether that ended in a carriage return, to which a line feed would belong.
    may_have_feed: bool,
}

impl Lines<'_> {
    fn fault(&self, cause: impl Display) -> Error {
        error::invalid_file(self.number.max(1), cause)
    }

    /// Reads the next line, if there is one.
    fn advance(&mut self) -> Result<bool> {
        self.line.clear();
        loop {
            let bytes = self.source.fill_buf().map_err(|cause| {
                error::within(format_args!("line {}", self.number + 1), io_failure(cause))
            })?;
            let skipped = usize::from(
                std::mem::take(&mut self.may_have_feed) && bytes.first() == Some(&b'\n'),
            );
            let end = bytes[skipped..]
                .iter()
                .position(|byte| b"\r\n".contains(byte))
                .map(|at| skipped + at);
            self.line.extend_from_slice(&bytes[skipped..end.unwrap_or(bytes.len())]);
            self.may_have_feed = end.is_some_and(|end| bytes[end] == b'\r');
            let (is_at_end, taken) = (bytes.is_empty(), end.map_or(bytes.len(), |end| end + 1));
            self.source.consume(taken);
            if self.line.len() > LONGEST_LINE {
                return Err(error::invalid_file(self.number + 1, "it is longer than 2^20 bytes"));
            } else if end.is_some() || is_at_end {
                let is_line = end.is_some() || !self.line.is_empty();
                self.number += usize::from(is_line);
                return Ok(is_line);
            }
        }
    }

    /// Moves to the next line that has more than a comment, and cuts the comment off.
    fn advance_to_data(&mut self) -> Result<bool> {
        while self.advance()? {
            self.line.truncate(
                self.line.iter().position(|&byte| byte == b'%').unwrap_or(self.line.len()),
            );
            if !self.line.trim_ascii().is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The line's words, of which there have to be as many as the `layout` has.
    fn words(&self, layout: &[&str]) -> Result<[&str; 4]> {
        let text = str::from_utf8(&self.line).map_err(|_| self.fault("it is not text"))?;
        let (mut words, mut count) = ([""; 4], 0);
        for word in text.split_whitespace() {
            words[count.min(3)] = word;
            count += 1;
        }
        let misfit = || {
            self.fault(format_args!(
                "`{}` is not of the form `{}`, which the header calls for",
                shortened(text.trim()),
                layout.join(" ")
            ))
        };
        (count == layout.len()).then_some(words).ok_or_else(misfit)
    }

    fn count(&self, what: &str, word: &str) -> Result<usize> {
        word.parse().map_err(|_| {
            self.fault(format_args!(
                "the {what} `{}` is not a whole number of up to {} bits",
                shortened(word),
                usize::BITS
            ))
        })
    }

    /// An index that counts from one, as one that counts from zero.
    fn index(&self, what: &str, word: &str, len: usize) -> Result<usize> {
        let index = self.count(what, word)?;
        let stray =
            || self.fault(format_args!("the {what} is {index}, and has to be from 1 to {len}"));
        index.checked_sub(1).filter(|&index| index < len).ok_or_else(stray)
    }

    fn real<R: Real>(&self, word: &str) -> Result<R> {
        // By way of `f64`, an `f32` would be rounded twice.
        let parse = |word: &str| match is_single(R::TYPE) {
            true => word.parse::<f32>().map(f64::from),
            false => word.parse(),
        };
        let parsed = parse(word).or_else(|_| parse(&word.replace(['d', 'D'], "e")));
        let value = R::nearest(
            parsed
                .map_err(|_| self.fault(format_args!("`{}` is not a number", shortened(word))))?,
        );
        match value.is_infinite() && word.bytes().any(|byte| byte.is_ascii_digit()) {
            true => {
                Err(self.fault(format_args!("{} is too large for {}", shortened(word), R::TYPE)))
            }
            false => Ok(value),
        }
    }
}

fn shortened(text: &str) -> impl Display {
    text.chars().take(60).flat_map(char::escape_debug).collect::<String>()
}

#[derive(Clone, Copy, PartialEq)]
enum Symmetry {
    General,
    Symmetric,
    Skew,
    Hermitian,
}

struct Header {
    is_array: bool,
    /// The names of the numbers that a value takes.
    parts: &'static [&'static str],
    symmetry: Symmetry,
}

impl Header {
    fn read(lines: &mut Lines) -> Result<Header> {
        while lines.line.trim_ascii().is_empty() {
            if !lines.advance()? {
                return Err(lines.fault("the file is empty"));
            }
        }
        let text = String::from_utf8_lossy(&lines.line).to_lowercase();
        let Some(words) = text.trim_start().strip_prefix('%').and_then(|rest| {
            rest.trim_start_matches('%').trim_start().strip_prefix("matrixmarket")
        }) else {
            return Err(lines.fault("it does not start with `%%MatrixMarket`; the name of a compressed file has to end in `.gz`, and an archive has to be unpacked"));
        };
        let [object, format, field, symmetry] = words.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return Err(lines.fault(
                "the header is not of the form `%%MatrixMarket matrix FORMAT FIELD SYMMETRY`",
            ));
        };
        let choice = |word: &str, known: &[&str]| {
            let unknown = || {
                lines.fault(format_args!(
                    "`{}` is not one of {}",
                    shortened(word),
                    known.join(", ")
                ))
            };
            known.iter().position(|&known| known == word).ok_or_else(unknown)
        };
        choice(object, &["matrix"])?;
        let is_array = choice(format, &["coordinate", "array"])? == 1;
        let parts: &[&str] = match choice(
            field,
            &["pattern", "complex", "real", "double", "integer", "unsigned-integer"],
        )? {
            0 if is_array => return Err(lines.fault("an array cannot be a pattern")),
            0 => &[],
            1 => &["REAL", "IMAGINARY"],
            _ => &["VALUE"],
        };
        let symmetries =
            [Symmetry::General, Symmetry::Symmetric, Symmetry::Skew, Symmetry::Hermitian];
        Ok(Header {
            is_array,
            parts,
            symmetry: symmetries
                [choice(symmetry, &["general", "symmetric", "skew-symmetric", "hermitian"])?],
        })
    }

    /// The first row of a column that an array holds.
    fn first_row(&self, j: usize) -> usize {
        match self.symmetry {
            Symmetry::General => 0,
            Symmetry::Skew => j + 1,
            _ => j,
        }
    }

    /// The rows, the columns and the entries that are to follow.
    fn read_sizes(&self, lines: &mut Lines) -> Result<[usize; 3]> {
        if !lines.advance_to_data()? {
            return Err(lines.fault("the file ends before its line of sizes"));
        }
        let words =
            lines.words(&["ROWS", "COLUMNS", "ENTRIES"][..if self.is_array { 2 } else { 3 }])?;
        let (rows, cols) =
            (lines.count("number of rows", words[0])?, lines.count("number of columns", words[1])?);
        if rows != cols && self.symmetry != Symmetry::General {
            return Err(lines
                .fault(format_args!("a {rows}×{cols} matrix cannot have the header's symmetry")));
        }
        let entries = match self.symmetry {
            _ if !self.is_array => lines.count("number of entries", words[2])?,
            Symmetry::General => rows.saturating_mul(cols),
            Symmetry::Skew => rows.saturating_mul(rows.saturating_sub(1)) / 2,
            _ => rows.saturating_mul(rows.saturating_add(1)) / 2,
        };
        Ok([rows, cols, entries])
    }
}

/// The entries so far, with those that the symmetry implies.
struct Entries<T> {
    symmetry: Symmetry,
    triplets: Vec<(usize, usize, T)>,
    /// Whether the file has entries below the diagonal, and above it.
    has_side: [bool; 2],
    /// Once it has both, the places that it has named.
    named: HashSet<(usize, usize)>,
}

impl<T: Scalar> Entries<T> {
    fn push(&mut self, lines: &Lines, i: usize, j: usize, value: T) -> Result<()> {
        if i == j && self.symmetry == Symmetry::Skew && !value.is_zero() {
            return Err(lines.fault("a skew-symmetric matrix has only zeros on its diagonal"));
        } else if i == j || self.symmetry == Symmetry::General {
            return memory::push(&mut self.triplets, (i, j, value));
        }
        self.has_side[usize::from(i < j)] = true;
        if self.has_side == [true; 2] {
            if self.named.is_empty() {
                // So far they have all been on the other side.
                self.named.extend(
                    self.triplets
                        .iter()
                        .map(|&(k, l, _)| (k, l))
                        .filter(|&(k, l)| k != l && (k < l) != (i < j)),
                );
            }
            self.named.insert((i, j));
            if self.named.contains(&(j, i)) {
                let (row, col) = (i + 1, j + 1);
                return Err(lines.fault(format_args!("({row}, {col}) and ({col}, {row}) are both given, so the header should say `general`")));
            }
        }
        let mirrored = match self.symmetry {
            Symmetry::Skew => -value,
            Symmetry::Hermitian => value.conjugate(),
            _ => value,
        };
        memory::push(&mut self.triplets, (i, j, value))
            .and(memory::push(&mut self.triplets, (j, i, mirrored)))
    }
}

pub(super) fn read<T: Scalar>(source: &mut dyn BufRead) -> Result<HostCsr<T>> {
    let lines = &mut Lines { source, line: Vec::new(), number: 0, may_have_feed: false };
    let header = Header::read(lines)?;
    let ([rows, cols, count], line_of_sizes) = (header.read_sizes(lines)?, lines.number);
    let layout = [&["ROW", "COLUMN"][..if header.is_array { 0 } else { 2 }], header.parts].concat();
    let mut entries = Entries {
        symmetry: header.symmetry,
        triplets: Vec::new(),
        has_side: [false; 2],
        named: HashSet::new(),
    };
    let mut places = (0..cols).flat_map(|j| (header.first_row(j)..rows).map(move |i| (i, j)));
    for done in 0..count {
        if !lines.advance_to_data()? {
            return Err(
                lines.fault(format_args!("the file ends after {done} of its {count} entries"))
            );
        }
        let words = lines.words(&layout)?;
        let value = match words[layout.len() - header.parts.len()..layout.len()] {
            [re] => T::from_real(lines.real(re)?),
            [re, im] if T::TYPE.is_complex() || lines.real::<f64>(im)? == 0.0 => {
                T::from_parts(lines.real(re)?, lines.real(im)?)
            }
            [_, _] => {
                return Err(lines.fault(format_args!(
                    "the value is complex, and is read as {}; read it as `c64` or `c32`",
                    T::TYPE
                )));
            }
            _ => T::one(),
        };
        let (i, j) = match header.is_array {
            true => places.next().expect("the entries were counted from the places"),
            false => (lines.index("row", words[0], rows)?, lines.index("column", words[1], cols)?),
        };
        if !(header.is_array && value.is_zero()) {
            entries.push(lines, i, j, value)?;
        }
    }
    if lines.advance_to_data()? {
        return Err(lines.fault(format_args!(
            "there are more entries than the {count} that line {line_of_sizes} gives"
        )));
    } else if rows.max(cols) > ANY_SIDE.max(count.saturating_mul(SIDE_FOR_AN_ENTRY)) {
        let cause = format!(
            "the matrix is {rows}×{cols} with only {count} entries; remove its empty rows and columns"
        );
        return Err(error::invalid_file(line_of_sizes, cause));
    }
    HostCsr::from_triplets(rows, cols, entries.triplets)
}
