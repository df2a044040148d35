//! Where the command's rows come from: the driver here, or a server.

use std::io::{self, Write};
use std::sync::Arc;

use crate::Error;
use crate::rows::{Encoded, Encoder, Quota, RowStage};
use crate::run::{Driver, Workers};

pub(super) trait Supply {
    /// Waits for the next rows, which may be none. Returns `false` at the end.
    fn advance(&mut self) -> anyhow::Result<bool>;

    /// Writes those rows.
    fn write(&mut self, out: &mut dyn Write) -> io::Result<()>;

    /// It counts those rows too.
    fn quota(&self) -> &Quota;
}

pub(super) struct Local {
    driver: Driver<Encoded, Workers>,
    encoder: Arc<dyn Encoder>,
}

impl Local {
    pub fn new(
        rows: Arc<RowStage>,
        quota: Quota,
        encoder: Arc<dyn Encoder>,
        threads: Option<usize>,
    ) -> Result<Self, Error> {
        let (stage, indexes) = (Encoded { rows, encoder: Arc::clone(&encoder) }, quota.rest());
        Ok(Self { driver: Driver::on_threads(Arc::new(stage), quota, indexes, threads)?, encoder })
    }
}

impl Supply for Local {
    fn advance(&mut self) -> anyhow::Result<bool> {
        Ok(self.driver.advance_blocking()?)
    }

    fn write(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.driver.chunk().write(&*self.encoder, out)
    }

    fn quota(&self) -> &Quota {
        self.driver.progress()
    }
}
