//! A file of bearer tokens.

use std::path::Path;

use yates_core::Error;

use crate::decoding::as_text;
use crate::opening::read_secrets;
use crate::{refusal, require};

/// The bearer tokens in a file, one a line. There is at least one. `-` is standard input.
///
/// A line that begins with `#` is a comment.
///
/// # Errors
/// If the file can't be read, is longer than 1 MiB, or holds anything else.
pub fn read_tokens(path: &Path) -> Result<Vec<String>, Error> {
    let tokens = any_tokens_in(path)?;
    require!(
        !tokens.is_empty(),
        "token-file {} must hold one word of printable ASCII on each line, but has no token",
        path.display()
    );
    Ok(tokens)
}

/// Like [`read_tokens`], but there may be none.
pub fn any_tokens_in(path: &Path) -> Result<Vec<String>, Error> {
    let name = path.display();
    let bytes = read_secrets("token-file", path)?;
    let text = as_text(&bytes, 1)
        .map_err(|error| refusal!("token-file {name}: {error}"))?
        .replace("\r\n", "\n");
    let mut tokens = Vec::new();
    for (number, line) in (1..).zip(text.split(['\n', '\r']).map(str::trim)) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        require!(
            line.bytes().all(|byte| byte.is_ascii_graphic()),
            "line {number} of token-file {name} must hold one word of printable ASCII, or a comment after #"
        );
        tokens.push(line.to_owned());
    }
    Ok(tokens)
}
