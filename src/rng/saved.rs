//! The bytes of a saved engine: `mathmux`, the format's version, the engine's number, its fields
//! as little-endian integers, and a CRC-32 of all that.

use crate::{Error, Result};
use mathmux_api::error;

const MAGIC: &[u8] = b"mathmux";
const VERSION: u8 = 1;

/// The engines, with their numbers in the format.
#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    Philox4x32 = 1,
    Mrg32k3a = 2,
    Sobol = 3,
}

pub(super) struct Writer(Vec<u8>);

impl Writer {
    pub fn new(kind: Kind) -> Writer {
        Writer([MAGIC, &[VERSION, kind as u8]].concat())
    }

    pub fn put(mut self, value: impl Into<u128>, bytes: usize) -> Writer {
        self.0.extend(&value.into().to_le_bytes()[..bytes]);
        self
    }

    pub fn finish(self) -> Vec<u8> {
        let sum = crc32fast::hash(&self.0);
        self.put(sum, 4).0
    }
}

pub(super) struct Reader<'a> {
    kind: Kind,
    fields: &'a [u8],
}

impl<'a> Reader<'a> {
    /// Accepts an engine of this kind whose fields take `len` bytes.
    pub fn new(kind: Kind, bytes: &'a [u8], len: usize) -> Result<Reader<'a>> {
        let refuse = |reason: String| Err(refusal(kind, &reason));
        let Some([version, number, rest @ ..]) = bytes.strip_prefix(MAGIC) else {
            return refuse(
                "the bytes are not a saved engine: they do not start as `save`'s do".into(),
            );
        };
        if *version != VERSION {
            return refuse(format!(
                "the state has format {version}, and this release reads {VERSION}"
            ));
        }
        if *number != kind as u8 {
            let kinds = [Kind::Philox4x32, Kind::Mrg32k3a, Kind::Sobol];
            return refuse(match kinds.iter().find(|&&other| other as u8 == *number) {
                Some(other) => format!("the state is that of a {other:?}"),
                None => format!("the state is that of an unknown engine, number {number}"),
            });
        }
        let whole = bytes.len() - rest.len() + len + 4;
        if bytes.len() != whole {
            return refuse(format!(
                "the state has {} bytes, and `save` writes {whole}",
                bytes.len()
            ));
        }
        let reader = Reader { kind, fields: &rest[..len] };
        reader.require(rest[len..] == crc32fast::hash(&bytes[..whole - 4]).to_le_bytes())?;
        Ok(reader)
    }

    /// The next field.
    pub fn take(&mut self, bytes: usize) -> u128 {
        let (field, rest) = self.fields.split_at(bytes);
        self.fields = rest;
        field.iter().rev().fold(0, |value, &byte| value << 8 | u128::from(byte))
    }

    pub fn require(&self, is_sound: bool) -> Result<()> {
        if is_sound { Ok(()) } else { Err(refusal(self.kind, "the state is damaged")) }
    }
}

fn refusal(kind: Kind, reason: &str) -> Error {
    error!(InvalidArgument, "{kind:?}::restore: {reason}")
}
