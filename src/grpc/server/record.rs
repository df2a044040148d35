//! What is known of a call. When it ends, that goes to the log and the metrics.

use std::fmt::Display;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract;
use hyper::HeaderMap;
use parking_lot::Mutex;
use tokio::time::Instant;
use tonic::{Code, Status};
use yates_core::text::redacted;

use super::metrics::Metrics;
use crate::grpc::proto::{Algorithm, Encoding};
use crate::request::{DealSpec, Origin, Request, Span, Subject};

/// A longer text is cut, and ends in an ellipsis.
const MAX_TEXT_BYTES: usize = 200;

pub(crate) struct Record {
    metrics: Arc<Metrics>,
    method: String,
    peer: SocketAddr,
    began: Instant,
    request_id: Option<String>,
    notes: Mutex<Notes>,
}

/// What comes to be known while the call goes on.
#[derive(Default)]
struct Notes {
    terms: Terms,
    seed: Option<u64>,
    commitment: Option<String>,
    rows: u64,
    tried: u64,
    /// A call that ends without one was cancelled.
    status: Option<Status>,
}

/// A request's fields as the log shows them. Those that it left out are `None`.
#[derive(Default)]
struct Terms {
    size: Option<u32>,
    take: Option<u32>,
    first: Option<u32>,
    strata: Option<String>,
    game: Option<String>,
    players: Option<u32>,
    hands: Option<String>,
    cards: Option<String>,
    deck: Option<String>,
    decks: Option<u32>,
    jokers: Option<u32>,
    give: Option<String>,
    dead: Option<String>,
    ranges: Option<String>,
    condition: Option<String>,
    averages: Option<String>,
    frequencies: Option<String>,
    stream: Option<u64>,
    span: Option<Span>,
    algorithm: Option<Algorithm>,
    salt: Option<String>,
    literal: Option<bool>,
    encoding: Option<Encoding>,
}

impl Record {
    pub fn begin(metrics: Arc<Metrics>, peer: SocketAddr, request: &extract::Request) -> Self {
        metrics.open_streams.inc();
        let (_, method) = request.uri().path().rsplit_once('/').unwrap_or_default();
        let id = request.headers().get("x-request-id");
        Self {
            metrics,
            method: method.into(),
            peer,
            began: Instant::now(),
            request_id: id.and_then(|id| shown(&String::from_utf8_lossy(id.as_bytes()))),
            notes: Mutex::default(),
        }
    }

    pub fn method(&self) -> &str {
        &self.method
    }

    pub fn note_request(&self, request: &Request, encoding: Encoding) {
        let terms = Terms::of(request, encoding);
        let notes = &mut *self.notes.lock();
        (notes.terms, notes.seed) = (terms, request.chance.seed);
    }

    pub fn note_origin(&self, origin: &Origin) {
        let notes = &mut *self.notes.lock();
        (notes.seed, notes.commitment) = (origin.seed(), origin.commitment().map(String::from));
    }

    pub fn note_rows(&self, rows: u64) {
        self.notes.lock().rows += rows;
        self.metrics.rows.inc_by(rows);
    }

    /// `so_far` counts from the call's start.
    pub fn note_deals_tried(&self, so_far: u64) {
        let before = std::mem::replace(&mut self.notes.lock().tried, so_far);
        self.metrics.deals_tried.inc_by(so_far - before);
    }

    /// Notes the status, if these headers or trailers carry it.
    pub fn note_status(&self, headers: &HeaderMap) {
        self.notes.lock().status = Status::from_header_map(headers);
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        let notes = self.notes.get_mut();
        let terms = &notes.terms;
        let status = notes.status.as_ref().map_or(Code::Cancelled, Status::code);
        let reason = notes.status.as_ref().and_then(|it| shown(it.message()));
        let time = self.began.elapsed();
        self.metrics.note_ended(&self.method, status, time);
        tracing::info!(
            method = %self.method,
            seed = notes.seed,
            commitment = notes.commitment,
            rows = notes.rows,
            ?time,
            ?status,
            reason,
            peer = %self.peer,
            request_id = self.request_id,
            tried = Some(notes.tried).filter(|&tried| tried > 0),
            size = terms.size,
            take = terms.take,
            first = terms.first,
            game = terms.game,
            players = terms.players,
            stream = terms.stream,
            start = terms.span.map(|span| span.start),
            count = terms.span.and_then(|span| span.count),
            end = terms.span.and_then(|span| span.end),
            encoding = terms.encoding.map(|encoding| encoding.as_str_name()),
            algorithm = terms.algorithm.map(|algorithm| algorithm.as_str_name()),
            salt = terms.salt,
            literal = terms.literal,
            strata = terms.strata,
            decks = terms.decks,
            jokers = terms.jokers,
            hands = terms.hands,
            cards = terms.cards,
            deck = terms.deck,
            give = terms.give,
            dead = terms.dead,
            ranges = terms.ranges,
            condition = terms.condition,
            averages = terms.averages,
            frequencies = terms.frequencies,
            "request"
        );
    }
}

impl Terms {
    fn of(request: &Request, encoding: Encoding) -> Self {
        let of_subject = match &request.subject {
            Subject::Permutations(spec) => Self {
                size: Some(spec.size),
                take: spec.take,
                first: Some(spec.first),
                strata: listed(spec.strata.iter().flatten()),
                ..Self::default()
            },
            Subject::Deals(spec) => Self::of_deals(spec),
            Subject::Tally(spec) => Self {
                averages: listed(&spec.averages),
                frequencies: listed(spec.frequencies.iter().map(|pair| pair.join(", "))),
                ..Self::of_deals(&spec.deals)
            },
            _ => Self::default(),
        };
        Self {
            stream: Some(request.chance.stream),
            span: Some(request.span),
            algorithm: (request.chance.secret == Some(true)).then_some(Algorithm::Chacha20V2),
            salt: shown(&request.chance.salt),
            literal: request.literal.then_some(true),
            encoding: Some(encoding).filter(|&encoding| encoding != Encoding::Unspecified),
            ..of_subject
        }
    }

    fn of_deals(spec: &DealSpec) -> Self {
        Self {
            game: shown(&spec.game),
            players: spec.players,
            hands: listed_by_name(&spec.hands),
            deck: listed_by_name(&spec.deck),
            cards: shown(&spec.cards),
            decks: spec.decks,
            jokers: Some(spec.jokers).filter(|&jokers| jokers > 0),
            give: listed_by_name(&spec.give),
            ranges: listed_by_name(&spec.ranges),
            dead: shown(&spec.dead),
            condition: spec.condition.as_deref().and_then(shown),
            ..Self::default()
        }
    }
}

fn listed_by_name(items: &[(String, impl Display)]) -> Option<String> {
    listed(items.iter().map(|(name, value)| format!("{name}={value}")))
}

fn listed(items: impl IntoIterator<Item: Display>) -> Option<String> {
    let first_items = items.into_iter().take(MAX_TEXT_BYTES);
    shown(&Vec::from_iter(first_items.map(|item| item.to_string())).join("; "))
}

/// A caller's text, cut short and without any key. `None` if it is empty. The log's format escapes it.
fn shown(text: &str) -> Option<String> {
    let mut text = redacted(text);
    if text.len() > MAX_TEXT_BYTES {
        text = format!("{}…", &text[..text.floor_char_boundary(MAX_TEXT_BYTES)]);
    }
    Some(text).filter(|text| !text.is_empty())
}
