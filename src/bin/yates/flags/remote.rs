//! The flags that fetch rows from a server instead of making them.

use std::path::PathBuf;
use std::time::Duration;

use tracing::level_filters::LevelFilter;
use yates::Error;
use yates::grpc::{Client, ClientBuilder};
use yates_input::{note_input, read_bytes, read_tokens};

use super::number::duration;
use crate::say::start_logging;

const MAX_CERTIFICATE_BYTES: usize = 16 << 20;

#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
pub(crate) struct ServerFlags {
    /// Fetch the rows from a server, such as localhost:50051 or https://HOST:PORT
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    /// Send the first bearer token in this file
    #[arg(long, value_name = "FILE", requires = "server")]
    token_file: Option<PathBuf>,
    /// Trust the PEM certificates in this file for https [default: the system's]
    #[arg(long, value_name = "FILE", requires = "server")]
    ca_cert: Option<PathBuf>,
    /// Send a token or key without TLS, since a mesh or proxy encrypts the way
    #[arg(long, requires = "server")]
    insecure: bool,
    /// Reconnect and resume until the server has sent nothing for this long
    #[arg(long, value_name = "TIME")]
    #[arg(default_value = "30s", requires = "server", value_parser = duration)]
    retry_for: Duration,
}

impl ServerFlags {
    pub fn is_given(&self) -> bool {
        self.server.is_some()
    }

    /// `None` without `--server`.
    pub fn client(&self) -> Result<Option<ClientBuilder>, Error> {
        let Some(url) = &self.server else {
            return Ok(None);
        };
        // The client logs that it is retrying.
        start_logging(LevelFilter::WARN, false, std::io::stderr);
        let mut client = Client::builder(url)
            .insecure(self.insecure)
            .retry_for(self.retry_for);
        if let Some(path) = &self.ca_cert {
            client = client.ca_certificate(read_bytes("ca-cert", path, MAX_CERTIFICATE_BYTES)?);
        }
        if let Some(path) = &self.token_file {
            note_input(path);
            client = client.token(read_tokens(path)?.into_iter().next());
        }
        Ok(Some(client))
    }
}
