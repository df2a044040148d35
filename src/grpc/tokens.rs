//! A file of bearer tokens.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::Error;
use crate::error::require;

const MAX_FILE_BYTES: u64 = 1 << 20;

/// The bearer tokens in a file, one a line. There is at least one. `-` is standard input.
///
/// # Errors
/// If the file can't be read, is longer than 1 MiB, or holds anything else.
pub fn read_tokens(path: &Path) -> Result<Vec<String>, Error> {
    let name = path.display();
    let text = read_start(path).map_err(|error| {
        Error::invalid(
            "token-file",
            format!("cannot read token-file {name}: {error}"),
        )
    })?;
    require!(
        text.len() as u64 <= MAX_FILE_BYTES,
        "token-file",
        "token-file {name} is longer than {MAX_FILE_BYTES} bytes"
    );
    let lines = text
        .trim_start_matches('\u{feff}')
        .split(['\n', '\r'])
        .map(str::trim);
    let tokens: Vec<_> = lines
        .filter(|line| !line.is_empty())
        .map(String::from)
        .collect();
    let is_word = |token: &String| token.bytes().all(|byte| byte.is_ascii_graphic());
    require!(
        !tokens.is_empty() && tokens.iter().all(is_word),
        "token-file",
        "token-file {name} must hold one word of printable ASCII on each line"
    );
    Ok(tokens)
}

fn read_start(path: &Path) -> io::Result<String> {
    let file: Box<dyn Read> = if path == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path)?)
    };
    let mut bytes = Vec::new();
    encoding_rs_io::DecodeReaderBytes::new(file)
        .take(MAX_FILE_BYTES + 1)
        .read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
