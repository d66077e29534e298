//! Matrix Market files as people save them, and as they break them.

use mathmux::sparse::{Csr, read_matrix_market, write_matrix_market};
use mathmux::{ErrorKind, Queue, Scalar, c32, c64};
use rand::RngExt;
use rand::seq::IndexedRandom;
use std::fmt::Write;

fn read<T: Scalar>(name: &str, bytes: impl AsRef<[u8]>) -> mathmux::Result<Csr<T>> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    read_matrix_market(&Queue::open("native")?, folder.path().join(name))
}

/// A file of a random kind and style, and its matrix by columns.
fn random_file(engine: &mut mathmux::rng::Philox4x32) -> (String, Vec<c64>) {
    let symmetry = *["general", "symmetric", "skew-symmetric", "hermitian"].choose(engine).unwrap();
    let field = *["real", "integer", "complex", "pattern"].choose(engine).unwrap();
    let (is_array, is_upper) = (field != "pattern" && engine.random(), engine.random::<bool>());
    let rows = engine.random_range(0..6);
    let cols = if symmetry == "general" { engine.random_range(0..6) } else { rows };
    let (mut dense, mut lines) = (vec![c64::ZERO; rows * cols], Vec::new());
    for (j, i) in (0..cols).flat_map(|j| (0..rows).map(move |i| (j, i))) {
        let is_stored = symmetry == "general" || i > j || i == j && symmetry != "skew-symmetric";
        if !is_stored || !is_array && engine.random() {
            continue;
        }
        let mut part =
            || f64::from(engine.random_range(-40..40)) / if field == "integer" { 1.0 } else { 8.0 };
        let value = match field {
            "pattern" => c64::ONE,
            "complex" if i != j => c64::new(part(), part()),
            _ => part().into(),
        };
        let (i, j) = if is_upper && !is_array && symmetry != "general" { (j, i) } else { (i, j) };
        match symmetry {
            "general" => {}
            "symmetric" => dense[j + i * rows] = value,
            "hermitian" => dense[j + i * rows] = value.conj(),
            _ => dense[j + i * rows] = -value,
        }
        dense[i + j * rows] = value;
        let mut words =
            if is_array { Vec::new() } else { vec![(i + 1).to_string(), (j + 1).to_string()] };
        for part in [value.re, value.im]
            .into_iter()
            .take(usize::from(field != "pattern") + usize::from(field == "complex"))
        {
            let spellings = [
                format!("{part}"),
                format!("{part:+E}"),
                format!("{:.3}D-01", part * 10.0),
                format!("{part}d0"),
            ];
            words.push(
                spellings[..if field == "integer" { 1 } else { 4 }].choose(engine).unwrap().clone(),
            );
        }
        lines.push(words);
    }
    let sizes = [rows, cols, lines.len()].map(|size| size.to_string())
        [..if is_array { 2 } else { 3 }]
        .to_vec();
    let header = [
        "%%MatrixMarket",
        "matrix",
        if is_array { "array" } else { "coordinate" },
        field,
        symmetry,
    ];
    let header = header.map(|word| {
        [word.to_owned(), word.to_uppercase(), word.to_lowercase()].choose(engine).unwrap().clone()
    });
    let (ending, mut text) = (
        *["\n", "\r\n", "\r"].choose(engine).unwrap(),
        String::from(*["", "\u{feff}"].choose(engine).unwrap()),
    );
    for words in [header.to_vec(), sizes].into_iter().chain(lines) {
        let (gap, filler) = (
            *[" ", "\t", "   "].choose(engine).unwrap(),
            *["", "", " ", "% é 1 2 3"].choose(engine).unwrap(),
        );
        write!(text, "{}{}{ending}", &gap[1..], words.join(gap)).unwrap();
        text += &if engine.random() { format!("{filler}{ending}") } else { String::new() };
    }
    (if engine.random() { text.trim_end().to_owned() } else { text }, dense)
}

#[test]
fn every_kind_and_style_of_file_gives_its_matrix() {
    let mut engine = mathmux::rng::Philox4x32::new(1);
    for _ in 0..1500 {
        let (text, dense) = random_file(&mut engine);
        let a = read::<c64>("a.mtx", &text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(a.to_dense().unwrap().to_vec().unwrap(), dense, "{text}");
        assert_eq!(
            read::<f32>("a.mtx", &text).is_ok(),
            dense.iter().all(|value| value.im == 0.0),
            "{text}"
        );
    }
}

#[test]
fn a_damaged_file_is_read_or_refused_by_its_line() {
    let mut engine = mathmux::rng::Philox4x32::new(2);
    for _ in 0..3000 {
        let mut bytes = random_file(&mut engine).0.into_bytes();
        let at = engine.random_range(0..bytes.len());
        match engine.random_range(0..3) {
            0 => bytes.truncate(at),
            1 => bytes[at] = engine.random(),
            _ => drop(bytes.splice(at..at, *b"99999999999")),
        }
        if let Err(error) = read::<c64>("a.mtx", &bytes) {
            assert!(
                matches!(error.kind(), ErrorKind::InvalidFile { line, .. } if line <= bytes.len().max(1)),
                "{error}"
            );
        }
    }
}

#[test]
fn an_error_names_the_line_and_the_cause() {
    let file = |kind: &str, rest: &str| format!("%%MatrixMarket matrix {kind}\n%\n{rest}");
    let general = |rest: &str| file("coordinate real general", rest);
    let faults = [
        (String::new(), 1, "empty"),
        ("\n \n".into(), 2, "empty"),
        ("1 1 1\n".into(), 1, "%%MatrixMarket"),
        (file("coordinate real", ""), 1, "FIELD SYMMETRY"),
        (file("coordinate quaternion general", ""), 1, "`quaternion` is not one of"),
        (file("array pattern general", "1 1\n"), 1, "pattern"),
        (general(""), 2, "before its line of sizes"),
        (general("2 2\n"), 3, "ROWS COLUMNS ENTRIES"),
        (general("2 -2 1\n"), 3, "`-2`"),
        (general("2 2 2\n1 1 1\n"), 4, "after 1 of its 2"),
        (general("2 2 1\n1 1 1\n\n2 2 1\n"), 6, "more entries"),
        (general("2 2 1\n0 1 1\n"), 4, "row is 0"),
        (general("2 2 1\n1 3 1\n"), 4, "column is 3"),
        (general("2 2 1\n1 1 1,5\n"), 4, "`1,5` is not a number"),
        (general("2 2 1\n1 1 1 2\n"), 4, "ROW COLUMN VALUE"),
        (general("2 2 1\n1 1 1e39\n"), 4, "too large for f32"),
        (general("9000000000000 9000000000000 1\n1 1 1\n"), 3, "only 1 entries"),
        (general("9 9 9000000000000000\n1 1 1\n"), 4, "after 1 of"),
        (file("array real general", "4000000000 4000000000\n1\n"), 4, "after 1 of"),
        (file("array real general", "0 9000000000000\n"), 3, "only 0 entries"),
        (general(&"1".repeat(2 << 20)), 3, "longer"),
        (file("coordinate complex general", "1 1 1\n1 1 1 2\n"), 4, "read it as `c64`"),
        (file("coordinate real symmetric", "2 3 0\n"), 3, "symmetry"),
        (
            file("coordinate real symmetric", "3 3 3\n2 1 1\n2 3 1\n1 2 1\n"),
            6,
            "should say `general`",
        ),
        (file("coordinate real skew-symmetric", "2 2 1\n1 1 1\n"), 4, "diagonal"),
    ];
    for (text, wanted, cause) in faults {
        let error = read::<f32>("a.mtx", text).unwrap_err();
        let is_named =
            matches!(error.kind(), ErrorKind::InvalidFile { line, .. } if line == wanted);
        assert!(
            is_named
                && [cause, "a.mtx", &format!("line {wanted}:")]
                    .iter()
                    .all(|part| error.to_string().contains(part)),
            "{error}"
        );
    }
    let missing = read_matrix_market::<f64>(&Queue::open("native").unwrap(), "no such file.mtx");
    assert_eq!(
        [missing, read("a.mtx.gz", "not compressed")].map(|outcome| outcome.unwrap_err().kind()),
        [ErrorKind::Io; 2]
    );
}

#[test]
fn utf_16_latin_1_duplicates_and_mixed_triangles_are_read() {
    let text = "%%MatrixMarket matrix coordinate real symmetric\n3 3 3\n2 1 1\n2 3 4 % a remark\n2 1 0.5\n";
    let wide: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &wide, &[text.as_bytes(), b"% J\xf6rg\n"].concat()] {
        assert_eq!(
            read::<f64>("a.mtx", bytes).unwrap().to_triplets().unwrap(),
            [(0, 1, 1.5), (1, 0, 1.5), (1, 2, 4.0), (2, 1, 4.0)]
        );
    }
}

#[test]
fn what_is_written_comes_back_exactly() {
    fn round_trip<T: Scalar>(values: [T; 3]) {
        let (q, folder) = (Queue::open("native").unwrap(), tempfile::tempdir().unwrap());
        let a =
            Csr::from_triplets(&q, 4, 7, [(0, 6, values[0]), (3, 0, values[1]), (3, 3, values[2])])
                .unwrap();
        for path in ["a.mtx", "a.mtx.GZ"].map(|name| folder.path().join(name)) {
            write_matrix_market(&q, a.h(), &path).unwrap();
            let back = read_matrix_market::<T>(&q, &path).unwrap().h().to_csr().unwrap();
            assert_eq!(
                (back.rows(), back.cols(), back.to_triplets().unwrap()),
                (4, 7, a.to_triplets().unwrap())
            );
        }
        let packed = std::fs::read(folder.path().join("a.mtx.GZ")).unwrap();
        assert!(
            packed.starts_with(b"\x1f\x8b")
                && read::<T>("cut.mtx.gz", &packed[..packed.len() - 6]).is_err()
        );
    }
    round_trip([0.1, f64::MAX, 5e-324]);
    round_trip([1.0 / 3.0, f32::NEG_INFINITY, 0.0]);
    // The shortest digits of the first give its neighbour if they are read as an `f64`.
    round_trip([f32::from_bits(0x15AE_43FD), f32::MAX, f32::from_bits(1)]);
    round_trip([c32::new(0.1, -0.7), c32::I, c32::new(f32::MAX, f32::MIN_POSITIVE)]);
}
