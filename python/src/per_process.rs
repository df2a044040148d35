//! What must not cross a fork.

/// A value that holds threads or sockets. A forked child has its parent's sockets and none of its threads, so it
/// must neither use nor drop them. It finds no value instead.
pub struct PerProcess<T> {
    process: u32,
    value: Option<T>,
}

impl<T> PerProcess<T> {
    pub const fn none() -> Self {
        Self {
            process: 0,
            value: None,
        }
    }

    pub fn get(&mut self) -> &mut Option<T> {
        let process = std::process::id();
        if std::mem::replace(&mut self.process, process) != process {
            std::mem::forget(self.value.take());
        }
        &mut self.value
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        self.get();
    }
}
