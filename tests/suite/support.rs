//! Known answers and small helpers.

use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::process::Command;
use std::time::Duration;

use serde_json::Value;
use sha2::{Digest, Sha256};
use statrs::distribution::{ChiSquared, ContinuousCDF};
use tonic::{Response, Status, Streaming};
use yates::request::{Plan, Request, Span, Subject};

/// More rows than any test reads.
pub const ENDLESS: u64 = 1 << 60;

/// A limit on waiting that is far beyond any load.
pub const PATIENCE: Duration = Duration::from_secs(30);

/// From each hand's name to its cards.
pub type Hands = BTreeMap<String, String>;

/// A known answer of either stream format.
pub struct Case(pub Value);

pub fn cases(kind: &str) -> Vec<Case> {
    let of_file = |text| {
        serde_json::from_str::<Value>(text).unwrap()[kind]
            .as_array()
            .unwrap()
            .clone()
    };
    [
        include_str!("../data/vectors.json"),
        include_str!("../data/vectors-2.json"),
    ]
    .into_iter()
    .flat_map(of_file)
    .map(Case)
    .collect()
}

impl Case {
    pub fn number<T: TryFrom<u64>>(&self, field: &str) -> Option<T> {
        self.0["request"][field]
            .as_u64()
            .map(|number| T::try_from(number).ok().unwrap())
    }

    pub fn text(&self, field: &str) -> String {
        self.0["request"][field].as_str().unwrap_or_default().into()
    }

    pub fn key(&self) -> Option<yates::Key> {
        self.0["request"]["key"]
            .as_str()
            .map(|text| text.parse().unwrap())
    }

    /// A plan for `subject`, with the case's seed or key and its range.
    pub fn plan(&self, subject: impl Into<Subject>) -> Plan {
        let mut request = Request::new(subject);
        request.chance = self.key().map(Into::into).unwrap_or_default();
        request.chance.seed = self.number("seed");
        request.chance.stream = self.number("stream").unwrap_or(0);
        request.chance.salt = self.text("salt");
        let start = self.number("start").unwrap_or(0);
        request.span = Span::new(start, self.number("count"), self.number("end"));
        request.validate().unwrap()
    }

    /// The fields `algorithm`, `key` and `salt`.
    pub fn secrecy(&self) -> (i32, String, String) {
        (
            2 * i32::from(self.key().is_some()),
            self.text("key"),
            self.text("salt"),
        )
    }

    /// Adds the key and salt, if any. The folder must outlive the command.
    pub fn add_key(&self, command: &mut Command, folder: &tempfile::TempDir) {
        if self.key().is_some() {
            std::fs::write(folder.path().join("key"), self.text("key")).unwrap();
            command
                .arg("--key-file")
                .arg(folder.path().join("key"))
                .args(["--salt", &self.text("salt")]);
        }
    }

    pub fn strata(&self) -> Option<Vec<u32>> {
        serde_json::from_value(self.0["request"]["strata"].clone()).unwrap()
    }

    pub fn give(&self) -> impl Iterator<Item = (String, String)> {
        serde_json::from_value::<Option<Hands>>(self.0["request"]["give"].clone())
            .unwrap()
            .into_iter()
            .flatten()
    }

    pub fn assert_deals(&self, deals: impl Iterator<Item = Hands>) {
        assert_eq!(
            serde_json::json!(deals.collect::<Vec<_>>()),
            self.0["deals"],
            "{}",
            self.0["request"]
        );
    }

    /// The request's numbers as flags, except for the positional size.
    pub fn flags(&self) -> String {
        let fields = self.0["request"].as_object().unwrap().iter();
        let numbers = fields.filter(|(name, value)| value.is_u64() && *name != "size");
        numbers
            .map(|(name, value)| format!(" --{name} {value}"))
            .collect()
    }

    pub fn assert_text(&self, text: &str) {
        let hash: String = Sha256::digest(text)
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        assert_eq!(hash, self.0["text_sha256"], "{}", self.0["request"]);
    }
}

pub fn as_text<Row: AsRef<[u32]>>(rows: impl IntoIterator<Item = Row>) -> String {
    let line = |row: Row| {
        row.as_ref()
            .iter()
            .map(u32::to_string)
            .collect::<Vec<_>>()
            .join(" ")
            + "\n"
    };
    rows.into_iter().map(line).collect()
}

pub fn names(codes: &[u8]) -> String {
    codes
        .iter()
        .map(|&code| yates::Card::from_code(code).unwrap().to_string())
        .collect::<Vec<_>>()
        .join(" ")
}

/// Every message of a stream that ends OK.
pub async fn collect<M>(
    response: Result<Response<Streaming<M>>, Status>,
) -> Result<Vec<M>, Status> {
    tokio_stream::StreamExt::collect(response?.into_inner()).await
}

pub fn unpack(bytes: &[u8], width: usize) -> Vec<u32> {
    bytes
        .chunks(width)
        .map(|value| {
            value
                .iter()
                .rfold(0, |sum, &byte| sum << 8 | u32::from(byte))
        })
        .collect()
}

/// A file to give a command as its standard input.
pub fn input(bytes: impl AsRef<[u8]>) -> std::fs::File {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes.as_ref())
        .and_then(|()| file.rewind())
        .unwrap();
    file
}

/// The standard output and standard error of a command that must succeed.
pub fn both_of(command: &mut Command) -> (String, String) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
    (
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

/// The standard output of a command that must succeed.
pub fn bytes_of(command: &mut Command) -> Vec<u8> {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout
}

pub fn text_of(command: &mut Command) -> String {
    String::from_utf8(bytes_of(command)).unwrap()
}

/// Checks that a command writes no data, exits with `status` and says `message`.
pub fn assert_fails(command: &mut Command, status: i32, message: &str) {
    let output = command.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(said.contains(message), "{command:?} said: {said}");
    assert_eq!(
        (output.status.code(), output.stdout.len()),
        (Some(status), 0),
        "{command:?} said: {said}"
    );
}

/// The chance of counts at least this uneven, if all cells are equally likely.
pub fn uniformity(counts: &[u64]) -> f64 {
    let expected = counts.iter().sum::<u64>() as f64 / counts.len() as f64;
    let sum = counts
        .iter()
        .map(|&count| (count as f64 - expected).powi(2) / expected)
        .sum();
    ChiSquared::new(counts.len() as f64 - 1.0).unwrap().sf(sum)
}

/// Waits for something that should happen soon.
pub async fn eventually(what: &str, mut happened: impl AsyncFnMut() -> bool) {
    let began = std::time::Instant::now();
    while began.elapsed() < PATIENCE {
        if happened().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    panic!("waited in vain until {what}");
}

/// Waits until the server uses no CPU.
pub async fn until_idle(server: &crate::process::Server) {
    eventually("the server is idle", async || {
        let before = server.cpu_ticks();
        tokio::time::sleep(Duration::from_millis(300)).await;
        server.cpu_ticks() == before
    })
    .await;
}
