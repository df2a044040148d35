//! Files that must never be replaced, such as keys, terms and the inputs of a run.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use anyhow::Context;
use same_file::Handle;
use yates::{Error, Key};
use yates_input::{decoded, is_input, read_start, require};
use zeroize::Zeroizing;

/// How much of a file is searched for a key. A saved response has it in its first message.
const SEARCHED_BYTES: usize = 1 << 20;

/// Writes a file that doesn't exist yet, or leaves none. Only its owner can read one that `is_secret`.
pub(crate) fn create_new(path: &Path, bytes: &[u8], is_secret: bool) -> anyhow::Result<()> {
    let failure = || format!("cannot write {}", path.display());
    let mut file = new_file(path, is_secret).with_context(failure)?;
    let written = file.write_all(bytes).and_then(|()| file.sync_all());
    written
        .inspect_err(|_| drop(std::fs::remove_file(path)))
        .with_context(failure)
}

pub(super) fn new_file(path: &Path, is_secret: bool) -> io::Result<File> {
    let mut options = File::options();
    if is_secret {
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    options.write(true).create_new(true).open(path)
}

/// Refuses to replace a regular file that this run reads, or that holds a key.
pub(super) fn require_replaceable(path: &Path) -> Result<(), Error> {
    // What can't be read is no input, and no key of this user's.
    let Ok(file) = Handle::from_path(path) else {
        return Ok(());
    };
    let name = path.display();
    let start =
        Zeroizing::new(read_start(decoded(file.as_file()), SEARCHED_BYTES).unwrap_or_default());
    require!(
        !holds_key(&start),
        "the output {name} holds a key, which would be lost: name another file"
    );
    require!(
        !is_input(&file),
        "the output {name} is also an input, which would be lost: name another file"
    );
    Ok(())
}

/// One of ours, or one for TLS.
fn holds_key(bytes: &[u8]) -> bool {
    const KEY_BYTES: usize = "yates-secret-".len() + 64;
    let is_key = |text: &[u8]| str::from_utf8(text).is_ok_and(|text| text.parse::<Key>().is_ok());
    let mut starts = memchr::memchr2_iter(b'y', b'Y', bytes);
    starts.any(|at| bytes.get(at..at + KEY_BYTES).is_some_and(is_key))
        || memchr::memmem::find(bytes, b"PRIVATE KEY-----").is_some()
}
