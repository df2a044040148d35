//! Files that must never be replaced, such as keys and terms.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::Context;
use yates::Error;

use crate::require::require;

/// Writes a file that doesn't exist yet, or leaves none. Only its owner can read one that `is_secret`.
pub(crate) fn create_new(path: &Path, bytes: &[u8], is_secret: bool) -> anyhow::Result<()> {
    let failure = || format!("cannot write {}", path.display());
    let mut options = File::options();
    if is_secret {
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    let mut file = options
        .write(true)
        .create_new(true)
        .open(path)
        .with_context(failure)?;
    let written = file.write_all(bytes).and_then(|()| file.sync_all());
    written
        .inspect_err(|_| drop(std::fs::remove_file(path)))
        .with_context(failure)
}

/// Refuses an `output` that would replace the file `kept`, which is `what`.
pub(crate) fn require_apart(output: Option<&Path>, kept: &Path, what: &str) -> Result<(), Error> {
    let Some(output) = output.and_then(|path| path.canonicalize().ok()) else {
        return Ok(());
    };
    require!(
        !kept.canonicalize().is_ok_and(|kept| kept == output),
        "output",
        "output is {what} {}, which would be lost",
        output.display()
    );
    Ok(())
}
