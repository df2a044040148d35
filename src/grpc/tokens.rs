//! A file of bearer tokens.

use std::path::Path;

use super::small_file;
use crate::Error;
use crate::error::require;

/// The bearer tokens in a file, one a line. There is at least one. `-` is standard input.
///
/// A line is a comment if it begins with a `#` that stands alone or before a space. `#word` is a token,
/// and a warning is logged.
///
/// # Errors
/// If the file can't be read, is longer than 1 MiB, or holds anything else.
pub fn read_tokens(path: &Path) -> Result<Vec<String>, Error> {
    let name = path.display();
    let text = small_file::read("token-file", path)?.replace("\r\n", "\n");
    let mut tokens = Vec::new();
    for (number, line) in (1..).zip(text.split(['\n', '\r']).map(str::trim)) {
        if matches!(line.split_whitespace().next(), None | Some("#")) {
            continue;
        }
        require!(
            line.bytes().all(|byte| byte.is_ascii_graphic()),
            "token-file",
            "line {number} of token-file {name} must hold one word of printable ASCII, or a comment after \"# \""
        );
        if line.starts_with('#') {
            tracing::warn!(
                "line {number} of token-file {name} begins with #, but counts as a token: a comment needs a space after the #"
            );
        }
        tokens.push(line.to_owned());
    }
    require!(
        !tokens.is_empty(),
        "token-file",
        "token-file {name} must hold one word of printable ASCII on each line, but has no token"
    );
    Ok(tokens)
}
