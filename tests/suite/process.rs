//! The real binary and the real server, for the tests and the benchmark.
#![allow(dead_code)]

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use tonic::transport::{Channel, Endpoint};
use yates::grpc::proto::shuffle_service_client::ShuffleServiceClient;
use yates::grpc::proto::{Encoding, PermuteRequest};

/// `yates` with arguments that are separated by spaces.
pub fn yates(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_yates"));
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
        while let Some(now) = peak_mib_in(&self.proc_file("status")) {
            peak = now;
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        peak
    }

    pub fn page_faults(&self) -> u64 {
        self.stat(9)
    }

    fn proc_file(&self, name: &str) -> String {
        std::fs::read_to_string(format!("/proc/{}/{name}", self.0.id())).unwrap()
    }

    pub fn peak_mib(&self) -> f64 {
        peak_mib_in(&self.proc_file("status")).unwrap()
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

fn peak_mib_in(status: &str) -> Option<f64> {
    Some(
        status
            .split_once("VmHWM:")?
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
