//! What the tables ask the libraries for.
//!
//! Types are compared in one spelling: `i32` for any 32-bit integer or enum, `f64`, `c32`, `void`
//! for nothing or anything opaque, and a `*` for each pointer.

use mathmux_loader::{Signature, Symbols};
use std::cell::RefCell;
use std::collections::BTreeMap;

/// Functions by name, each with its parameter types and then its return type.
pub type Declarations = BTreeMap<String, Vec<String>>;

/// A library that has every function but those that it `lacks`, and notes each that is looked up.
pub struct Recorder {
    seen: RefCell<Declarations>,
    lacks: fn(&str) -> bool,
}

impl Recorder {
    pub fn new(lacks: fn(&str) -> bool) -> Recorder {
        Recorder { seen: RefCell::default(), lacks }
    }

    pub fn finish(self) -> Declarations {
        self.seen.into_inner()
    }
}

impl Symbols for Recorder {
    fn address(&self, name: &str, signature: Signature) -> Option<usize> {
        /// Only version queries are ever called, and they fail.
        extern "C" fn fail() -> i32 {
            1
        }
        if (self.lacks)(name) {
            return None;
        }
        // A look-up with no types only asks whether the function is there.
        if let types @ [_, ..] = &signature.names()[..] {
            self.seen
                .borrow_mut()
                .insert(name.to_owned(), types.iter().map(|name| spell(name)).collect());
        }
        Some(fail as extern "C" fn() -> i32 as usize)
    }
}

/// A Rust type's name in the common spelling.
pub fn spell(rust: &str) -> String {
    if let Some(pointee) = rust.strip_prefix("*const ").or(rust.strip_prefix("*mut ")) {
        return format!("*{}", spell(pointee));
    }
    let spelled = match rust.rsplit("::").next().unwrap() {
        "()" | "c_void" | "Factor" => "void",
        "[f32; 5]" => "f32",
        "[f64; 5]" => "f64",
        // A struct is spelled by its size, as a complex number is.
        "MatrixDescription" => "c48",
        "f16" | "bf16" => "i16",
        "Complex<f32>" => "c32",
        "Complex<f64>" => "c64",
        "u8" | "c_char" | "c_schar" | "c_uchar" => "i8",
        "u32" | "c_int" | "c_uint" => "i32",
        "u64" | "usize" | "c_ulonglong" | "c_longlong" => "i64",
        other => other,
    };
    spelled.to_owned()
}

fn agrees(ours: &str, theirs: &str) -> bool {
    match (ours.strip_prefix('*'), theirs.strip_prefix('*')) {
        (Some(ours), Some(theirs)) => ours == "void" || theirs == "void" || agrees(ours, theirs),
        // CUDA's device pointers are integers.
        (Some("void"), None) => theirs == "i64",
        _ => ours == theirs,
    }
}

fn differences(ours: &Declarations, theirs: &Declarations) -> Vec<String> {
    let difference = |(name, ours): (&String, &Vec<String>)| match theirs.get(name) {
        None => Some(format!("{name} is not declared")),
        Some(theirs) => {
            let same =
                ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| agrees(a, b));
            (!same).then(|| format!("{name} is called as {ours:?}, and declared as {theirs:?}"))
        }
    };
    ours.iter().filter_map(difference).collect()
}

/// Panics with every difference.
pub fn compare(ours: &Declarations, theirs: &Declarations) {
    assert!(theirs.len() > 50, "only {} functions were compared", theirs.len());
    let differences = differences(ours, theirs);
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

pub fn check_itself() {
    let declare = |types: &[&str]| {
        Declarations::from([("f".to_owned(), types.iter().map(|&t| t.to_owned()).collect())])
    };
    let count =
        |theirs: &[&str]| differences(&declare(&["i32", "*f64", "void"]), &declare(theirs)).len();
    assert_eq!(count(&["i32", "*f64", "void"]), 0);
    for wrong in [
        &["i64", "*f64", "void"][..],
        &["i32", "*f32", "void"],
        &["*i32", "*f64", "void"],
        &["i32", "void"],
    ] {
        assert_eq!(count(wrong), 1, "{wrong:?}");
    }
}
