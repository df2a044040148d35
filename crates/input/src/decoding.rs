//! The one way from a file's bytes to text.

use std::io::{self, ErrorKind, Read};

/// `input` without its byte order mark. If that is UTF-16's, the rest becomes UTF-8. Any other bytes stay as they
/// are, so this also suits files whose labels may be in any encoding.
pub fn decoded(input: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(input)
}

/// [`decoded`] bytes as text. `first_line` is the number of the line that they begin.
///
/// # Errors
/// If they aren't valid. The error names the line.
pub fn as_text(bytes: &[u8], first_line: u64) -> io::Result<&str> {
    let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    // Decoding leaves this character for broken UTF-16.
    let valid = valid.split('\u{fffd}').next().unwrap_or_default();
    if valid.len() == bytes.len() {
        return Ok(valid);
    }
    let line_ends = valid.replace("\r\n", "\n").matches(['\n', '\r']).count();
    let message = format!(
        "line {} is not UTF-8: save the file in that encoding",
        first_line + line_ends as u64
    );
    Err(io::Error::new(ErrorKind::InvalidData, message))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_error_names_the_line() {
        let error = super::as_text(b"Ann\r\nZo\xeb", 1).unwrap_err();
        assert!(error.to_string().starts_with("line 2 "));
    }
}
