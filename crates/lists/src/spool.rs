//! Bytes that are kept in memory while they fit, and otherwise in a temporary file.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};

use super::entries::reserve;

pub(super) enum Spool {
    /// With the most bytes that it may hold.
    Memory(Cursor<Vec<u8>>, u64),
    /// With a position of its own, so that two can share a file.
    File(File, u64),
}

/// A temporary file has failed, which is no fault of the list.
#[derive(Debug, thiserror::Error)]
#[error(
    "cannot write a temporary file in {folder}: {0}: make room there, or set TMPDIR to another folder",
    folder = std::env::temp_dir().display()
)]
pub(super) struct NoRoom(io::Error);

impl Spool {
    pub fn new(max_memory: u64) -> Self {
        Self::Memory(Cursor::default(), max_memory)
    }

    fn move_to_file(&mut self) -> io::Result<()> {
        // It has no name, so not even a kill leaves it behind.
        let mut file = tempfile::tempfile()?;
        #[cfg(unix)]
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        if let Self::Memory(bytes, _) = self {
            file.write_all(bytes.get_ref())?;
            *self = Self::File(file, bytes.get_ref().len() as u64);
        }
        Ok(())
    }
}

fn no_room(error: io::Error) -> io::Error {
    io::Error::new(error.kind(), NoRoom(error))
}

/// Does something to a file at `position`, and moves that on.
fn at(
    file: &mut File,
    position: &mut u64,
    act: impl FnOnce(&mut File) -> io::Result<usize>,
) -> io::Result<usize> {
    file.seek(SeekFrom::Start(*position))?;
    act(file).inspect(|&len| *position += len as u64)
}

/// In memory it only appends, so all writing comes before any reading.
impl Write for Spool {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        match self {
            Self::File(file, position) => {
                at(file, position, |file| file.write(more)).map_err(no_room)
            }
            Self::Memory(bytes, max_memory) => {
                let bytes = bytes.get_mut();
                if (bytes.len() + more.len()) as u64 > *max_memory {
                    self.move_to_file().map_err(no_room)?;
                    return self.write(more);
                }
                if bytes.capacity() - bytes.len() < more.len() {
                    reserve(bytes, bytes.len() / 4 + more.len())?;
                }
                bytes.write(more)
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Spool {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Memory(bytes, _) => bytes.read(buffer),
            Self::File(file, position) => at(file, position, |file| file.read(buffer)),
        }
    }
}

impl Seek for Spool {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        match self {
            Self::Memory(bytes, _) => bytes.seek(to),
            Self::File(file, position) => {
                file.seek(SeekFrom::Start(*position))?;
                *position = file.seek(to)?;
                Ok(*position)
            }
        }
    }
}
