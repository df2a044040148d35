//! Reading a file of tokens, certificates or keys.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::Error;
use crate::decoding::decoded;
use crate::error::require;

const MAX_BYTES: u64 = 1 << 20;

/// The file's [`decoded`] bytes. `-` is standard input.
pub(super) fn read(flag: &'static str, path: &Path) -> Result<Vec<u8>, Error> {
    let name = path.display();
    let bytes = read_start(path)
        .map_err(|error| Error::invalid(flag, format!("cannot read {flag} {name}: {error}")))?;
    require!(
        bytes.len() as u64 <= MAX_BYTES,
        flag,
        "{flag} {name} is longer than {MAX_BYTES} bytes"
    );
    Ok(bytes)
}

fn read_start(path: &Path) -> io::Result<Vec<u8>> {
    let file: Box<dyn Read> = if path == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path)?)
    };
    let mut bytes = Vec::new();
    decoded(file).take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
