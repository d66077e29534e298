//! Files in the Matrix Market format.

mod reader;

use super::{Csr, CsrRef};
use crate::{Error, Queue, Result, Scalar};
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use mathmux_api::error;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;

fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

fn io_failure(cause: io::Error) -> Error {
    error!(Io, "{cause}")
}

/// Reads a matrix from a Matrix Market file, which is compressed if its name ends in `.gz`.
///
/// It takes every field and symmetry, as coordinates or as an array. A pattern's values are ones, duplicates are summed,
/// and an array's zeros are left out. A symmetric file may hold either triangle. Letter case, line endings, blank lines
/// and comments do not matter, and an exponent may have Fortran's `D`.
///
/// Time and memory are linear in the text. So that a header alone cannot ask for more, a side beyond 2²⁴ may be at most
/// 16 times the entries that the file really has. A line may have up to 2²⁰ bytes.
///
/// ```no_run
/// use mathmux::{Queue, Vector, sparse};
///
/// let q = Queue::new()?;
/// let a = sparse::read_matrix_market::<f64>(&q, "stiffness.mtx.gz")?;
/// let x = sparse::solve(&q, &a, &Vector::full(&q, a.rows(), 1.0)?)?;
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Io`](crate::ErrorKind::Io) if the file cannot be read. [`InvalidFile`](crate::ErrorKind::InvalidFile), with the line
/// and the cause, if it is not such a matrix, is beyond those limits, or has a value that `T` cannot hold.
#[doc(alias = "mmread")]
pub fn read_matrix_market<T: Scalar>(q: &Queue, path: impl AsRef<Path>) -> Result<Csr<T>> {
    let path = path.as_ref();
    let read = || {
        let file = File::open(path).map_err(io_failure)?;
        let bytes: Box<dyn Read> =
            if is_compressed(path) { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        reader::read(&mut BufReader::with_capacity(
            1 << 16,
            encoding_rs_io::DecodeReaderBytes::new(bytes),
        ))
    };
    q.entry_point("read_matrix_market", || {
        Csr::upload(q, &read().map_err(|cause| error::within(path.display(), cause))?)
    })
}

/// Writes a matrix to a Matrix Market file, as general coordinates with the digits that give each value back exactly.
/// The file is compressed if its name ends in `.gz`.
///
/// # Errors
/// [`Io`](crate::ErrorKind::Io) if the file cannot be written.
#[doc(alias = "mmwrite")]
pub fn write_matrix_market<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<CsrRef<'a, T>>,
    path: impl AsRef<Path>,
) -> Result<()> {
    let (a, path) = (a.into(), path.as_ref());
    q.entry_point("write_matrix_market", || {
        let a = a.on(q, "a")?.download()?;
        let write_to = |bytes: &mut dyn Write| {
            let (mut text, is_complex) = (BufWriter::new(bytes), T::TYPE.is_complex());
            writeln!(
                text,
                "%%MatrixMarket matrix coordinate {} general",
                if is_complex { "complex" } else { "real" }
            )?;
            writeln!(text, "{} {} {}", a.pattern.rows(), a.pattern.cols(), a.pattern.nnz())?;
            for (i, j, value) in a.triplets() {
                match is_complex {
                    true => {
                        writeln!(text, "{} {} {:e} {:e}", i + 1, j + 1, value.real(), value.imag())?
                    }
                    false => writeln!(text, "{} {} {:e}", i + 1, j + 1, value.real())?,
                }
            }
            text.flush()
        };
        let write = |mut file: File| match is_compressed(path) {
            true => {
                let mut encoder = GzEncoder::new(file, flate2::Compression::default());
                write_to(&mut encoder).and_then(|()| encoder.try_finish())
            }
            false => write_to(&mut file),
        };
        File::create(path)
            .and_then(write)
            .map_err(|cause| error::within(path.display(), io_failure(cause)))
    })
}
