//! Opening input, and reading the small text files that flags name.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};

use same_file::Handle;
use yates::Error;

use super::packed;
use crate::require::require;

/// The files that this run reads.
static INPUTS: Mutex<Vec<Handle>> = Mutex::new(Vec::new());

/// Keeps any output of this run from replacing the file. `-` is standard input.
pub(crate) fn note_input(path: &Path) {
    let file = if path == "-" {
        standard_input()
    } else if path.is_file() {
        File::open(path)
    } else {
        // Opening a pipe would disturb it.
        return;
    };
    lock_inputs().extend(file.and_then(Handle::from_file));
}

pub(super) fn is_input(file: &Handle) -> bool {
    lock_inputs().contains(file)
}

fn lock_inputs() -> MutexGuard<'static, Vec<Handle>> {
    INPUTS.lock().expect("nothing panics while it holds them")
}

/// `-` is standard input. A second reader would find that empty, so it gets an error.
pub(crate) fn open(path: &Path) -> io::Result<File> {
    note_input(path);
    open_replaceable(path)
}

/// Like [`open`], but the output may be the same file.
pub(crate) fn open_replaceable(path: &Path) -> io::Result<File> {
    static IS_INPUT_TAKEN: AtomicBool = AtomicBool::new(false);
    if path != "-" {
        File::open(path)
    } else if IS_INPUT_TAKEN.swap(true, Ordering::Relaxed) {
        Err(io::Error::other(
            "standard input has been read already, so name a file",
        ))
    } else {
        standard_input()
    }
}

#[cfg(unix)]
fn standard_input() -> io::Result<File> {
    std::os::fd::AsFd::as_fd(&io::stdin())
        .try_clone_to_owned()
        .map(File::from)
}

#[cfg(windows)]
fn standard_input() -> io::Result<File> {
    std::os::windows::io::AsHandle::as_handle(&io::stdin())
        .try_clone_to_owned()
        .map(File::from)
}

/// What to call the file that [`open`] reads.
pub(crate) fn name(path: &Path) -> String {
    if path == "-" {
        "standard input".into()
    } else {
        path.display().to_string()
    }
}

/// The file that `flag` names, if it is at most `max_bytes` long. UTF-16 becomes UTF-8, and any other
/// bytes stay as they are.
pub(crate) fn read_bytes(
    flag: &'static str,
    path: &Path,
    max_bytes: usize,
) -> Result<Vec<u8>, Error> {
    let name = path.display();
    let bytes = open(path)
        .and_then(|file| read_start(file, max_bytes + 1))
        .map_err(|error| Error::invalid(flag, format!("cannot read {flag} {name}: {error}")))?;
    packed::refuse(
        flag,
        &self::name(path),
        &bytes,
        "yates …, with - as the file's name",
    )?;
    require!(
        bytes.len() <= max_bytes,
        flag,
        "{flag} {name} is longer than {max_bytes} bytes"
    );
    Ok(bytes)
}

/// At most `max_bytes` of a file, decoded as for [`read_bytes`].
pub(super) fn read_start(file: impl Read, max_bytes: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(file)
        .take(max_bytes as u64)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// For files whose meaning is in ASCII, so that other bytes matter only in comments.
pub(crate) fn read_text(
    flag: &'static str,
    path: &Path,
    max_bytes: usize,
) -> Result<String, Error> {
    let bytes = read_bytes(flag, path, max_bytes)?;
    Ok(String::from_utf8_lossy(&bytes)
        .trim_start_matches('\u{feff}')
        .to_owned())
}

/// Labels as text, from UTF-8 or else Latin-1, so that different bytes stay different.
pub(crate) fn shown(labels: &[u8]) -> Cow<'_, str> {
    str::from_utf8(labels).map_or_else(
        |_| labels.iter().map(|&byte| char::from(byte)).collect(),
        Cow::from,
    )
}

/// The argument itself, or for `@FILE` that file.
pub(crate) fn text_or_file(
    flag: &'static str,
    argument: &OsStr,
    max_bytes: usize,
) -> Result<String, Error> {
    let text = argument.to_string_lossy();
    match text.strip_prefix('@') {
        Some(path) => read_text(flag, path.as_ref(), max_bytes),
        None => Ok(text.into_owned()),
    }
}
