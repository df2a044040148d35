//! Where output goes. A path means what it does after a shell's `>`, except that a regular file is
//! replaced only when the new one is complete.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf, is_separator};

use super::draft::Draft;
use super::keeping::require_replaceable;

/// Its errors say what could not be written.
pub(crate) struct Output {
    destination: Destination,
    name: String,
}

enum Destination {
    /// Standard output, a pipe or a device, which can't be replaced as a whole.
    Stream(Box<dyn Write + Send>),
    File(Draft),
}

impl Output {
    /// Opens `path`, or standard output for `None`. Only its owner can read a file that `is_secret`.
    pub fn open(path: Option<&Path>, is_secret: bool) -> anyhow::Result<Self> {
        let name = path.map_or("to standard output".into(), |path| {
            path.display().to_string()
        });
        let destination =
            Destination::open(path, is_secret).map_err(|error| failure(&name, error))?;
        if let (Destination::File(_), Some(path)) = (&destination, path) {
            require_replaceable(path)?;
        }
        Ok(Self { destination, name })
    }

    pub fn temporary(file: File) -> Self {
        Self {
            destination: Destination::Stream(Box::new(file)),
            name: "a temporary file".into(),
        }
    }

    pub fn finish(self) -> io::Result<()> {
        let finished = match self.destination {
            Destination::Stream(mut stream) => stream.flush(),
            Destination::File(draft) => draft.publish(),
        };
        finished.map_err(|error| failure(&self.name, error))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.destination.writer().write(bytes);
        written.map_err(|error| failure(&self.name, error))
    }

    fn flush(&mut self) -> io::Result<()> {
        let flushed = self.destination.writer().flush();
        flushed.map_err(|error| failure(&self.name, error))
    }
}

fn failure(name: &str, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {name}: {error}"))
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

    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Stream(stream) => stream,
            Self::File(draft) => draft.file(),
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
