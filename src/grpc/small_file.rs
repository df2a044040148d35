//! Reading a file of tokens, certificates or keys.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::Error;
use crate::error::require;

const MAX_BYTES: u64 = 1 << 20;

/// The text, without any byte order mark. `-` is standard input.
pub(super) fn read(flag: &'static str, path: &Path) -> Result<String, Error> {
    let name = path.display();
    let text = read_start(path)
        .map_err(|error| Error::invalid(flag, format!("cannot read {flag} {name}: {error}")))?;
    require!(
        text.len() as u64 <= MAX_BYTES,
        flag,
        "{flag} {name} is longer than {MAX_BYTES} bytes"
    );
    Ok(text.trim_start_matches('\u{feff}').into())
}

fn read_start(path: &Path) -> io::Result<String> {
    let file: Box<dyn Read> = if path == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path)?)
    };
    let mut bytes = Vec::new();
    encoding_rs_io::DecodeReaderBytes::new(file)
        .take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
