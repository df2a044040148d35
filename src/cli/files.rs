//! The small text files that flags name.

use std::io::Read;
use std::path::Path;

use crate::Error;
use crate::error::require;

/// The text of the file that `flag` names, if it is at most `max_bytes` long.
pub(super) fn read_text(flag: &'static str, path: &Path, max_bytes: u64) -> Result<String, Error> {
    let (mut text, name) = (String::new(), path.display());
    let read = std::fs::File::open(path).and_then(|file| {
        encoding_rs_io::DecodeReaderBytes::new(file).take(max_bytes + 1).read_to_string(&mut text)
    });
    read.map_err(|error| Error::invalid(flag, format!("cannot read {flag} {name}: {error}")))?;
    require!(text.len() as u64 <= max_bytes, flag, "{flag} {name} is longer than {max_bytes} bytes");
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

pub(super) fn read_token(path: &Path) -> Result<String, Error> {
    let token = read_text("token-file", path, 4096)?.trim().to_owned();
    require!(
        !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic()),
        "token-file",
        "token-file {} must hold one word of printable ASCII",
        path.display()
    );
    Ok(token)
}
