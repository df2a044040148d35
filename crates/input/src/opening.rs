//! Opening input, and reading the small text files that flags name.

use std::ffi::OsStr;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};

use same_file::Handle;
use yates_core::Error;

use crate::decoding::{as_text, decoded};
use crate::{packed, refusal, require};

/// The files that this run reads.
static INPUTS: Mutex<Vec<Handle>> = Mutex::new(Vec::new());

/// Keeps any output of this run from replacing the file. `-` is standard input.
pub fn note_input(path: &Path) {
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

/// Whether this run reads the file.
pub fn is_input(file: &Handle) -> bool {
    lock_inputs().contains(file)
}

/// Whether `path` leads to `file`.
pub fn is_same(file: &File, path: &Path) -> bool {
    let handles = file.try_clone().and_then(Handle::from_file).ok();
    handles.is_some_and(|file| Handle::from_path(path).is_ok_and(|other| other == file))
}

fn lock_inputs() -> MutexGuard<'static, Vec<Handle>> {
    INPUTS.lock().expect("nothing panics while it holds them")
}

/// `-` is standard input. A second reader would find that empty, so it gets an error.
pub fn open(path: &Path) -> io::Result<File> {
    note_input(path);
    open_replaceable(path)
}

/// Like [`open`], but the output may be the same file.
pub fn open_replaceable(path: &Path) -> io::Result<File> {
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
pub fn name(path: &Path) -> String {
    if path == "-" {
        "standard input".into()
    } else {
        path.display().to_string()
    }
}

/// The error for the file that `flag` names.
pub fn cannot_read(flag: &'static str, path: &Path, cause: &dyn Display) -> Error {
    refusal!("cannot read {flag} {}: {cause}", path.display())
}

/// The [`decoded`] bytes of the file that `flag` names, unless it is packed.
pub fn open_decoded(flag: &'static str, path: &Path) -> Result<impl Read + use<>, Error> {
    let failed = |error: io::Error| cannot_read(flag, path, &error);
    let mut file = open(path).map_err(failed)?;
    let start = read_start(&mut file, packed::START_BYTES).map_err(failed)?;
    let rest_of_pipe = "yates …, with - as the file's name";
    packed::refuse(flag, &name(path), &start, rest_of_pipe)?;
    Ok(decoded(Cursor::new(start).chain(file)))
}

/// The [`decoded`] bytes of the file that `flag` names, if they are at most `max_bytes`.
pub fn read_bytes(flag: &'static str, path: &Path, max_bytes: usize) -> Result<Vec<u8>, Error> {
    read_within(open_decoded(flag, path)?, flag, path, max_bytes)
}

/// Like [`read_bytes`], for tokens or PEM of up to 1 MiB. A server reads them again and again, so no handle is kept.
pub fn read_secrets(flag: &'static str, path: &Path) -> Result<Vec<u8>, Error> {
    let file = open_replaceable(path).map_err(|error| cannot_read(flag, path, &error))?;
    read_within(decoded(file), flag, path, 1 << 20)
}

fn read_within(
    input: impl Read,
    flag: &'static str,
    path: &Path,
    max_bytes: usize,
) -> Result<Vec<u8>, Error> {
    let bytes =
        read_start(input, max_bytes + 1).map_err(|error| cannot_read(flag, path, &error))?;
    require!(
        bytes.len() <= max_bytes,
        "{flag} {} is longer than {max_bytes} bytes",
        path.display()
    );
    Ok(bytes)
}

/// At most `max_bytes` of `input`.
pub fn read_start(input: impl Read, max_bytes: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(max_bytes as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The argument itself, or for `@FILE` that file.
pub fn text_or_file(
    flag: &'static str,
    argument: &OsStr,
    max_bytes: usize,
) -> Result<String, Error> {
    let text = argument.to_string_lossy();
    let Some(path) = text.strip_prefix('@').map(Path::new) else {
        return Ok(text.into_owned());
    };
    as_text(&read_bytes(flag, path, max_bytes)?, 1)
        .map(String::from)
        .map_err(|error| cannot_read(flag, path, &error))
}
