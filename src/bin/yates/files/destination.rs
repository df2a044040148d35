//! Where output goes. A path means what it does after a shell's `>`, except that a regular file is
//! replaced only when the new one is complete.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf, is_separator};

use anyhow::Context;

use super::draft::Draft;
use super::keeping::require_replaceable;

pub(crate) enum Destination {
    /// Standard output, a pipe or a device, which can't be replaced as a whole.
    Stream(Box<dyn Write>),
    File(Draft),
}

/// Opens `path`, or standard output for `None`. Also gives what to say if writing fails. Only its owner can read
/// a file that `is_secret`.
pub(crate) fn open_output(
    path: Option<&Path>,
    is_secret: bool,
) -> anyhow::Result<(Destination, String)> {
    let failure = format!(
        "cannot write {}",
        path.unwrap_or("to standard output".as_ref()).display()
    );
    let destination = Destination::open(path, is_secret).context(failure.clone())?;
    if let (Destination::File(_), Some(path)) = (&destination, path) {
        require_replaceable(path)?;
    }
    Ok((destination, failure))
}

impl Destination {
    fn open(path: Option<&Path>, is_secret: bool) -> io::Result<Self> {
        let Some(path) = path else {
            return Ok(Self::Stream(Box::new(standard_output()?)));
        };
        // Opening changes nothing, and lets the system judge the name, the links and our right to write.
        let existing = match File::options().append(true).open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            opened => Some(opened?),
        };
        let old = existing.as_ref().map(File::metadata).transpose()?;
        match (existing, end_of_links(path)?) {
            (_, Some(target)) if old.as_ref().is_none_or(Metadata::is_file) => {
                Draft::new(target, old.as_ref(), is_secret).map(Self::File)
            }
            (Some(stream), _) => Ok(Self::Stream(Box::new(stream))),
            (None, _) => Err(ErrorKind::NotFound.into()),
        }
    }

    pub fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Stream(stream) => stream,
            Self::File(draft) => draft.file(),
        }
    }

    pub fn finish(self) -> io::Result<()> {
        match self {
            Self::Stream(mut stream) => stream.flush(),
            Self::File(draft) => draft.publish(),
        }
    }
}

/// Without the standard library's buffer, which would search binary rows for line ends and copy them.
#[cfg(unix)]
fn standard_output() -> io::Result<File> {
    std::os::fd::AsFd::as_fd(&io::stdout())
        .try_clone_to_owned()
        .map(File::from)
}

#[cfg(not(unix))]
fn standard_output() -> io::Result<io::Stdout> {
    Ok(io::stdout())
}

/// The name that `path` leads to, whether or not it exists. `None` if the way passes an open descriptor,
/// such as `/dev/stdout`: whoever opened that still writes to the same file, so it must not be replaced.
fn end_of_links(path: &Path) -> io::Result<Option<PathBuf>> {
    /// Above any system's limit, so only links that change meanwhile can reach it.
    const MAX_LINKS: usize = 256;
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        // `file_name` would overlook a final slash or dot.
        let names_a_folder = matches!(
            path.to_string_lossy().rsplit(is_separator).next(),
            Some("" | "." | "..")
        );
        let name = path
            .file_name()
            .filter(|_| !names_a_folder)
            .ok_or(ErrorKind::IsADirectory)?;
        let folder = path.with_file_name(".").canonicalize()?;
        if folder == Path::new("/dev/fd") || folder.starts_with("/proc") {
            return Ok(None);
        }
        if !path.is_symlink() {
            return Ok(Some(folder.join(name)));
        }
        path = folder.join(path.read_link()?);
    }
    Err(io::Error::other("there are too many links"))
}
