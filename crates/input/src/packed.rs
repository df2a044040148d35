//! Files that hold text or a table, but not as lines. Reading one as lines would garble it.

use yates_core::Error;

use crate::refusal;

/// Enough of a file for [`refuse`].
pub const START_BYTES: usize = 16;

/// How a format begins, what it is called, and a command that writes its content, if there is a usual one.
const FORMATS: [(&[u8], &str, Option<&str>); 13] = [
    (b"\x1f\x8b\x08", "compressed with gzip", Some("gzip -dc")),
    (
        b"\x1f\x9d\x90",
        "compressed with compress",
        Some("gzip -dc"),
    ),
    (b"\xfd7zXZ\0", "compressed with xz", Some("xz -dc")),
    (
        b"\x28\xb5\x2f\xfd",
        "compressed with zstd",
        Some("zstd -dc"),
    ),
    (b"\x04\x22\x4d\x18", "compressed with lz4", Some("lz4 -dc")),
    (b"PK\x03\x04", "a zip archive", Some("unzip -p")),
    (b"7z\xbc\xaf\x27\x1c", "a 7z archive", Some("7z x -so")),
    (b"Rar!\x1a\x07", "a rar archive", Some("unrar p -inul")),
    (b"\xd0\xcf\x11\xe0", "an office file", None),
    (b"%PDF-1.", "a PDF", None),
    (b"PAR1\x15", "a Parquet file", None),
    (b"SQLite format 3\0", "a database", None),
    (b"\x93NUMPY", "a numpy array", None),
];

/// An error if a file with this `start` is packed. `rest_of_pipe` is the command that would read its content.
pub fn refuse(
    _field: &'static str,
    name: &str,
    start: &[u8],
    rest_of_pipe: &str,
) -> Result<(), Error> {
    let Some((what, unpacker)) = format_of(name, start) else {
        return Ok(());
    };
    let pipe = unpacker
        .map(|unpacker| format!(", or use {unpacker} FILE | {rest_of_pipe}"))
        .unwrap_or_default();
    Err(refusal!(
        "{name} is {what}, and not lines of text: save it as text or CSV first{pipe}"
    ))
}

fn format_of(name: &str, start: &[u8]) -> Option<(&'static str, Option<&'static str>)> {
    if start.starts_with(b"BZh") && start.get(4..10) == Some(b"1AY&SY") {
        return Some(("compressed with bzip2", Some("bzip2 -dc")));
    }
    let &(magic, what, unpacker) = FORMATS
        .iter()
        .find(|(magic, ..)| start.starts_with(magic))?;
    // Today's office files are zip archives, and only their names tell them apart.
    let extension = name
        .rsplit('.')
        .next()
        .unwrap_or_default()
        .to_ascii_lowercase();
    Some(match (magic.starts_with(b"PK"), &*extension) {
        (true, "xlsx" | "xlsm") => ("a spreadsheet", Some("xlsx2csv")),
        (true, "ods" | "odt" | "docx" | "numbers" | "pages") => ("an office file", None),
        _ => (what, unpacker),
    })
}
