//! A real server whose clock moves only when a test moves it, so that no load can decide a timeout.

use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::oneshot;
use yates::grpc::server::{Config, Server};

pub struct Clocked {
    pub url: String,
    runtime: Handle,
    /// Dropping it ends the server's thread.
    _alive: oneshot::Sender<()>,
}

impl Clocked {
    pub fn start(config: Config) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .start_paused(true)
            .build()
            .unwrap();
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let (alive, dropped) = oneshot::channel();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let clocked = Self {
            url,
            runtime: runtime.handle().clone(),
            _alive: alive,
        };
        let server = Server::new(config).unwrap();
        let serve = async move {
            // While a blocking task runs, tokio doesn't skip ahead to the next timer.
            let end = tokio::task::spawn_blocking(|| dropped.blocking_recv());
            let listener = tokio::net::TcpListener::from_std(listener).unwrap();
            tokio::select! {
                _ = end => {}
                served = server.serve(listener, std::future::pending()) => served.unwrap(),
            }
        };
        std::thread::spawn(move || runtime.block_on(serve));
        clocked
    }

    pub async fn advance(&self, time: Duration) {
        self.runtime
            .spawn(tokio::time::advance(time))
            .await
            .unwrap();
    }
}
