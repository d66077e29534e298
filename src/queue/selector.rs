//! The text that names a device.

use super::registry;
use crate::{DeviceKind, Result};
use mathmux_api::{ensure, error};

/// The words that take no index.
fn plain_words() -> Vec<&'static str> {
    let stand_ins = registry::STAND_INS.iter().map(|row| row.name);
    ["auto", "cpu"].into_iter().chain(names(DeviceKind::Cpu)).chain(stand_ins).collect()
}

/// The words that may have an index after a colon.
fn indexed_words() -> Vec<&'static str> {
    ["gpu"].into_iter().chain(names(DeviceKind::Gpu)).collect()
}

fn names(kind: DeviceKind) -> impl Iterator<Item = &'static str> {
    registry::of_kind(kind).map(|row| row.name)
}

/// One item of a selector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Choice {
    pub word: &'static str,
    pub index: Option<usize>,
}

/// The choices of a selector, in order and each once.
pub(super) fn parse(text: &str) -> Result<Vec<Choice>> {
    let compact = text.split_whitespace().collect::<String>().to_ascii_lowercase();
    let mut choices = Vec::new();
    for item in compact.split(',').filter(|item| !item.is_empty()) {
        let choice = parse_item(item)?;
        if !choices.contains(&choice) {
            choices.push(choice);
        }
    }
    ensure!(!choices.is_empty(), InvalidSelector, "the selector is empty; {}", known());
    Ok(choices)
}

fn parse_item(item: &str) -> Result<Choice> {
    let (name, index) = match item.split_once(':') {
        Some((name, index)) if !plain_words().contains(&item) => (name, Some(index)),
        _ => (item, None),
    };
    let Some(word) = plain_words().into_iter().chain(indexed_words()).find(|&word| word == name)
    else {
        return Err(error!(InvalidSelector, "`{item}` is not a device; {}", known()));
    };
    let Some(index) = index else {
        return Ok(Choice { word, index: None });
    };
    ensure!(
        indexed_words().contains(&word),
        InvalidSelector,
        "`{word}` takes no index; {}",
        known()
    );
    match index.parse() {
        Ok(index) => Ok(Choice { word, index: Some(index) }),
        Err(_) => {
            Err(error!(InvalidSelector, "`{item}` needs a number after the colon; {}", known()))
        }
    }
}

fn known() -> String {
    format!(
        "the known ones are {}, {}[:i]",
        plain_words().join(", "),
        indexed_words().join("[:i], ")
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;
    use rand::{RngExt, SeedableRng, rngs::SmallRng, seq::IndexedRandom};

    #[test]
    fn the_known_words_are_listed_in_order() {
        assert_eq!(
            known(),
            "the known ones are auto, cpu, native, mkl, openblas, blis, netlib, system, linked, \
             sycl:cpu, gpu[:i], cuda[:i], rocm[:i], sycl[:i]"
        );
    }

    #[test]
    fn any_spelling_of_a_list_gives_that_list() {
        let mut rng = SmallRng::seed_from_u64(1);
        let words = [plain_words(), indexed_words()].concat();
        for _ in 0..2000 {
            let (mut expected, mut items) = (Vec::new(), Vec::new());
            for _ in 0..rng.random_range(1..5) {
                let word = *words.choose(&mut rng).unwrap();
                let index = (indexed_words().contains(&word) && rng.random())
                    .then(|| rng.random_range(0..20));
                items.push(index.map_or(word.to_owned(), |index| format!("{word}:{index}")));
                if !expected.contains(&Choice { word, index }) {
                    expected.push(Choice { word, index });
                }
            }
            let mut text = String::new();
            for letter in items.join(",").chars() {
                text.push(if rng.random() { letter.to_ascii_uppercase() } else { letter });
                text += ["", "", "", " ", "\t"].choose(&mut rng).unwrap();
            }
            assert_eq!(parse(&text).unwrap(), expected, "{text:?}");
        }
    }

    #[test]
    fn any_other_text_is_refused_with_the_known_words() {
        let mut rng = SmallRng::seed_from_u64(2);
        let pieces =
            ["cuda", "cpu", ":", ",", "-", "1", "99999999999999999999", "é", "\0", "mk", " "];
        for _ in 0..5000 {
            let text: String =
                (0..rng.random_range(0..6)).map(|_| *pieces.choose(&mut rng).unwrap()).collect();
            let is_valid = |item: &str| match item.strip_prefix("cuda:") {
                Some(index) => index.parse::<usize>().is_ok(),
                None => item == "cuda" || item == "cpu",
            };
            let compact = text.replace(' ', "");
            let items: Vec<_> = compact.split(',').filter(|item| !item.is_empty()).collect();
            match parse(&text) {
                Ok(_) => assert!(items.iter().all(|item| is_valid(item)), "{text:?}"),
                Err(error) => {
                    assert!(
                        items.is_empty() || !items.iter().all(|item| is_valid(item)),
                        "{text:?}"
                    );
                    assert_eq!(error.kind(), ErrorKind::InvalidSelector);
                    assert!(error.to_string().contains("openblas, blis"));
                }
            }
        }
    }
}
