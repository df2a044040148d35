//! `yates serve`.

use anyhow::Context;

use super::note;
use super::number::whole;
use crate::batch::Workers;

/// Run the gRPC server
#[derive(clap::Args)]
pub(super) struct Args {
    /// The address to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:50051")]
    listen: String,
    /// Worker threads [default: one for each CPU]
    #[arg(long, value_name = "N", value_parser = whole::<usize>)]
    threads: Option<usize>,
}

#[tokio::main]
pub(super) async fn run(args: Args) -> anyhow::Result<()> {
    let workers = Workers::new(args.threads)?;
    let listener = tokio::net::TcpListener::bind(&args.listen).await;
    let listener = listener.with_context(|| format!("cannot listen on {}", args.listen))?;
    note(format_args!("listening on {}", listener.local_addr()?));
    crate::grpc::serve(listener, workers).await.map_err(anyhow::Error::from_boxed)
}
