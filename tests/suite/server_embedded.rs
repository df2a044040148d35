use std::time::Duration;

use tokio::net::TcpListener;
use yates::grpc::Client;
use yates::grpc::server::{Config, Server};

use crate::process::packed;
use crate::support::{ENDLESS, eventually, text_of};

#[test]
fn the_example_runs() {
    let example =
        std::path::Path::new(env!("CARGO_BIN_EXE_yates")).with_file_name("examples/embed");
    assert_eq!(
        text_of(&mut std::process::Command::new(example)),
        "[4, 1, 2, 0, 3]\n"
    );
}

#[test]
fn a_bad_setting_is_an_error() {
    let mut config = Config::default();
    config.tls_cert = Some("cert.pem".into());
    assert_eq!(
        Server::new(config).unwrap_err().to_string(),
        "tls-cert and tls-key need each other"
    );
}

#[test]
fn dropping_the_server_ends_all_of_its_tasks() {
    let [servers, clients] = [(); 2].map(|()| tokio::runtime::Runtime::new().unwrap());
    let listener = servers.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap();
    let server = Server::new(Config::default()).unwrap();
    let serving =
        servers.spawn(async move { server.serve(listener, std::future::pending()).await });
    clients.block_on(async {
        let client = Client::builder(address.to_string())
            .retry_for(Duration::ZERO)
            .build()
            .unwrap();
        let mut messages = client.permute(packed(52, ENDLESS));
        messages.message().await.unwrap();
        assert!(servers.metrics().num_alive_tasks() >= 3);

        serving.abort();
        eventually("no task is left", async || {
            servers.metrics().num_alive_tasks() == 0
        })
        .await;
        while messages.message().await.is_ok() {}
        TcpListener::bind(address).await.unwrap();
    });
}
