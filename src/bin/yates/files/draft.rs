//! A file in the making, which takes its target's place in one step.
//!
//! `tempfile` alone would leave its file behind at Ctrl-C: gigabytes of rows, perhaps secret ones.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::keeping::new_file;

pub(crate) struct Draft {
    file: File,
    /// `None` on Linux, where the file has no name yet, so that not even a kill leaves anything behind.
    name: Option<TempPath>,
    target: PathBuf,
}

impl Draft {
    /// `target` is absolute and no link. The draft gets the permissions of the `old` file there, unless it
    /// `is_secret`.
    pub(super) fn new(
        target: PathBuf,
        old: Option<&Metadata>,
        is_secret: bool,
    ) -> io::Result<Self> {
        let folder = folder_of(&target);
        let (file, name) = match unnamed::create(folder, is_secret) {
            Ok(file) => (file, None),
            Err(_) => {
                let named = temporary_names()
                    .make_in(folder, |name| new_file(name, is_secret))
                    .map_err(|error| {
                        io::Error::new(
                            error.kind(),
                            format!("no file can be made in its folder: {}", error.kind()),
                        )
                    })?;
                let (file, name) = named.into_parts();
                (file, Some(name))
            }
        };
        if let Some(old) = old {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only root may give a file away, and others only to groups of their own.
                fchown(&file, None, Some(old.gid()))
                    .and_then(|()| fchown(&file, Some(old.uid()), None))
                    .ok();
            }
            if !is_secret {
                file.set_permissions(old.permissions())?;
            }
        }
        Ok(Self { file, name, target })
    }

    pub(super) fn file(&mut self) -> &mut File {
        &mut self.file
    }

    pub(super) fn publish(self) -> io::Result<()> {
        self.file.sync_all()?;
        let name = match self.name {
            Some(name) => name,
            // A link can't replace a file, but a rename can.
            None => {
                let link = |name: &Path| unnamed::link(&self.file, name);
                temporary_names()
                    .make_in(folder_of(&self.target), link)?
                    .into_temp_path()
            }
        };
        Ok(name.persist(&self.target)?)
    }
}

fn folder_of(target: &Path) -> &Path {
    target
        .parent()
        .expect("the target is absolute and has a name")
}

/// Short, since the target's own name may be as long as a name can be.
fn temporary_names() -> tempfile::Builder<'static, 'static> {
    let mut names = tempfile::Builder::new();
    names.prefix(".yates-");
    names
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::*;

    pub fn create(folder: &Path, is_secret: bool) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let mode = Mode::from_raw_mode(if is_secret { 0o600 } else { 0o666 });
        let file = File::from(rustix::fs::open(folder, flags, mode)?);
        // Without /proc, it could never be given a name.
        std::fs::metadata(handle(&file))?;
        Ok(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(
            CWD,
            handle(file),
            CWD,
            name,
            AtFlags::SYMLINK_FOLLOW,
        )?)
    }

    fn handle(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::*;

    pub fn create(_: &Path, _: bool) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
