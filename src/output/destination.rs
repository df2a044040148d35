//! Where output goes. A file appears under its name only when it is complete.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

pub(crate) enum Destination {
    /// Standard output, a pipe or a device, which can't be replaced as a whole.
    Stream(Box<dyn Write>),
    /// On Linux the file has no name until `finish`, so not even a kill leaves anything behind.
    File(AtomicWriteFile),
}

impl Destination {
    /// Opens `path`, or standard output for `None`.
    pub fn open(path: Option<&Path>) -> io::Result<Self> {
        let Some(path) = path else { return Ok(Self::Stream(Box::new(io::stdout().lock()))) };
        let is_descriptor =
            ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| path.starts_with(name));
        if is_descriptor || path.exists() && !path.is_file() {
            return Ok(Self::Stream(Box::new(File::options().append(true).open(path)?)));
        }
        // Write through a link instead of replacing it.
        let target = if path.exists() { path.canonicalize()? } else { path.to_owned() };
        AtomicWriteFile::open(target).map(Self::File)
    }

    pub fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Stream(stream) => stream,
            Self::File(file) => file,
        }
    }

    pub fn finish(self) -> io::Result<()> {
        match self {
            Self::Stream(mut stream) => stream.flush(),
            Self::File(file) => file.commit(),
        }
    }
}
