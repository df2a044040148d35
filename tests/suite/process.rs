//! The real binary and the real server, for the tests and the benchmark.
#![allow(dead_code)]

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use tonic::transport::{Channel, Endpoint};
use yates::grpc::proto::shuffle_service_client::ShuffleServiceClient;
use yates::grpc::proto::{Encoding, PermuteRequest};

/// The command that cargo built, or another at `YATES_COMMAND`, such as the static one.
pub fn program() -> String {
    std::env::var("YATES_COMMAND").unwrap_or_else(|_| env!("CARGO_BIN_EXE_yates").to_owned())
}

/// `yates` with arguments that are separated by spaces.
pub fn yates(arguments: &str) -> Command {
    yates_at(&program(), arguments)
}

pub fn yates_at(program: &str, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.args(arguments.split_whitespace());
    command
}

/// A child process that ends with its owner.
pub struct Running(pub Child);

impl Running {
    fn stat(&self, field: usize) -> u64 {
        self.proc_file("stat")
            .split(' ')
            .nth(field)
            .unwrap()
            .parse()
            .unwrap()
    }

    /// User and system time, in hundredths of a second.
    pub fn cpu_ticks(&self) -> u64 {
        self.stat(13) + self.stat(14)
    }

    /// Waits for the end, and gives the peak as it was last seen.
    pub fn last_peak_mib(&mut self) -> f64 {
        let mut peak = 0.0;
        // A process that has ended still has its status, but no memory in it.
        while let Some(now) = mib_in(&self.proc_file("status"), "VmHWM:") {
            peak = now;
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        peak
    }

    /// Like `cpu_ticks`, of the threads whose names begin so.
    pub fn cpu_ticks_of(&self, name: &str) -> u64 {
        let mut ticks = 0;
        for thread in std::fs::read_dir(format!("/proc/{}/task", self.0.id())).unwrap() {
            let stat = std::fs::read_to_string(thread.unwrap().path().join("stat")).unwrap();
            if stat.contains(&format!("({name}")) {
                let times = stat.split(' ').skip(13).take(2);
                ticks += times.map(|time| time.parse::<u64>().unwrap()).sum::<u64>();
            }
        }
        ticks
    }

    pub fn resident_mib(&self) -> f64 {
        mib_in(&self.proc_file("status"), "VmRSS:").unwrap()
    }

    pub fn page_faults(&self) -> u64 {
        self.stat(9)
    }

    fn proc_file(&self, name: &str) -> String {
        std::fs::read_to_string(format!("/proc/{}/{name}", self.0.id())).unwrap()
    }

    pub fn peak_mib(&self) -> f64 {
        mib_in(&self.proc_file("status"), "VmHWM:").unwrap()
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.0.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
    }
}

fn mib_in(status: &str, label: &str) -> Option<f64> {
    Some(
        status
            .split_once(label)?
            .1
            .split_whitespace()
            .next()?
            .parse::<f64>()
            .ok()?
            / 1024.0,
    )
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

pub struct Server {
    pub process: Running,
    pub address: String,
    log: Arc<Mutex<String>>,
}

impl Server {
    pub fn start(flags: &str) -> Self {
        Self::spawn(yates(&format!("serve --listen 127.0.0.1:0 {flags}")))
    }

    pub fn spawn(mut command: Command) -> Self {
        let mut process = Running(command.stderr(Stdio::piped()).spawn().unwrap());
        let mut lines = BufReader::new(process.0.stderr.take().unwrap())
            .lines()
            .map(Result::unwrap);
        let mut log = String::new();
        let address = loop {
            let line = lines
                .next()
                .unwrap_or_else(|| panic!("the server ended: {log}"));
            log += &format!("{line}\n");
            if let Some((_, address)) = line.split_once("listening on ") {
                break address.trim_end_matches(['"', '}']).to_owned();
            }
        };
        log += &format!("{}\n", lines.next().expect("the memory bound comes next"));
        let log = Arc::new(Mutex::new(log));
        let sink = Arc::clone(&log);
        std::thread::spawn(move || {
            lines.for_each(|line| *sink.lock().unwrap() += &format!("{line}\n"))
        });
        Self {
            process,
            address,
            log,
        }
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    /// The word of its log that follows `label`.
    pub fn logged_after(&self, label: &str) -> String {
        let log = self.log();
        let (_, rest) = log.split_once(label).unwrap();
        rest.split([' ', '/']).next().unwrap().into()
    }

    pub fn bound_mib(&self) -> f64 {
        self.logged_after("memory bound: ").parse().unwrap()
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub async fn channel(&self) -> Channel {
        Endpoint::from_shared(self.url())
            .unwrap()
            .max_frame_size(1 << 20)
            .connect()
            .await
            .unwrap()
    }

    pub async fn stub(&self) -> ShuffleServiceClient<Channel> {
        ShuffleServiceClient::new(self.channel().await)
    }

    pub fn peak_mib(&self) -> f64 {
        self.process.peak_mib()
    }

    pub fn cpu_ticks(&self) -> u64 {
        self.process.cpu_ticks()
    }
}

/// A request for packed rows with seed 1.
pub fn packed(size: u32, count: u64) -> PermuteRequest {
    let mut request = PermuteRequest::default();
    request.size = size;
    request.seed = Some(1);
    request.count = Some(count);
    request.set_encoding(Encoding::Packed);
    request
}

/// A message with gRPC's prefix.
pub fn framed(message: &impl prost::Message) -> Vec<u8> {
    let len = message.encoded_len() as u32;
    [&[0][..], &len.to_be_bytes(), &message.encode_to_vec()].concat()
}

/// Bare HTTP/2, for what no gRPC client would do.
pub async fn connect(address: &str) -> h2::client::SendRequest<hyper::body::Bytes> {
    let socket = tokio::net::TcpStream::connect(address).await.unwrap();
    socket.set_nodelay(true).unwrap();
    let (sender, connection) = h2::client::handshake(socket).await.unwrap();
    tokio::spawn(connection);
    sender
}
