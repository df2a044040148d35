//! Running a plan on a server, for a reader that blocks.

use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Runtime;
use tonic::{Code, Status};

use super::connection::describe;
use super::messages::Messages;
use super::resumable::Resumable;
use super::{Client, ClientBuilder};
use crate::Error;
use crate::grpc::proto::{
    DealRequest, DealResponse, Encoding, PackedRows, PermuteRequest, PermuteResponse, TallyRequest,
};
use crate::request::{Batch, Plan, Remote, RemoteRows, RemoteTallies, Runner, Span, Stop, Subject};
use crate::text::redacted;

/// How often a wait for a message looks at its stop.
const STOP_INTERVAL: Duration = Duration::from_millis(20);

impl Runner {
    /// On a server. Broken streams are resumed, and the work is done on the thread that reads the run.
    ///
    /// Its runs block on a tokio runtime of their own. So from async code, make, use and drop it inside
    /// `spawn_blocking`, or use a [`Client`].
    ///
    /// # Errors
    /// If the URL, the token or the certificate is malformed, or the token would travel in the clear.
    pub fn server(client: ClientBuilder) -> Result<Self, Error> {
        // On one thread, rows stay in its cache. A connection that lapses behind a slow reader is resumed.
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build();
        let runtime = runtime
            .map_err(|error| Error::Internal(format!("cannot start the client: {error}")))?;
        let url = redacted(&client.url).into();
        let client = runtime.block_on(async { client.build() })?;
        let mut runner = Self::current_pool();
        runner.remote = Some(Arc::new(BlockingClient {
            client,
            url,
            runtime: Arc::new(runtime),
        }));
        Ok(runner)
    }
}

struct BlockingClient {
    client: Client,
    url: Arc<str>,
    runtime: Arc<Runtime>,
}

impl BlockingClient {
    fn call<R: Resumable>(&self, request: R, stop: Stop) -> BlockingCall<R> {
        let messages = self.client.call(request);
        BlockingCall {
            messages,
            url: Arc::clone(&self.url),
            stop,
            runtime: Arc::clone(&self.runtime),
        }
    }
}

impl Remote for BlockingClient {
    fn admit(&self, plan: &Plan) -> Result<(), Error> {
        match plan.origin().key() {
            Some(_) => self.client.connection.require_private("secret rows need"),
            None => Ok(()),
        }
    }

    fn rows(&self, plan: &Plan, stop: Stop) -> Box<dyn RemoteRows> {
        let open = with_open_span(plan);
        match plan.subject() {
            Subject::Permutations(_) => {
                let mut request = PermuteRequest::try_from(&open).expect("that is its subject");
                request.set_encoding(Encoding::Packed);
                Box::new(Fetch::new(self.call(request, stop), plan))
            }
            Subject::Deals(_) => {
                let mut request = DealRequest::try_from(&open).expect("that is its subject");
                request.set_encoding(Encoding::Packed);
                Box::new(Fetch::new(self.call(request, stop), plan))
            }
            Subject::Tally(_) => unreachable!("a tally is refused before its rows are asked for"),
        }
    }

    fn tallies(&self, plan: &Plan, stop: Stop) -> RemoteTallies {
        let request = TallyRequest::try_from(&with_open_span(plan));
        let mut call = self.call(request.expect("any other plan is refused before"), stop);
        let messages = std::iter::from_fn(move || call.message().transpose());
        Box::new(messages.map(|message| Ok(message?.tally().expect("the client has checked it"))))
    }
}

/// A search gets an end, so that the server never gives up on it. The run does that by its own rule.
fn with_open_span(plan: &Plan) -> Plan {
    let outlook = plan.outlook();
    let end = outlook
        .is_search()
        .then(|| plan.span().end.unwrap_or(u64::MAX));
    let span = Span::new(plan.span().start, Some(outlook.most_rows()), end);
    plan.with_span(span)
        .expect("it has as many rows as the valid span")
}

struct BlockingCall<R: Resumable> {
    messages: Messages<R>,
    url: Arc<str>,
    stop: Stop,
    runtime: Arc<Runtime>,
}

impl<R: Resumable> BlockingCall<R> {
    fn message(&mut self) -> Result<Option<R::Response>, Error> {
        let outcome = self.runtime.block_on(async {
            let mut message = std::pin::pin!(self.messages.message());
            loop {
                self.stop.check()?;
                if let Ok(outcome) = tokio::time::timeout(STOP_INTERVAL, &mut message).await {
                    return Ok::<_, Error>(outcome);
                }
            }
        })?;
        outcome.map_err(|status| self.error_of(&status))
    }

    fn error_of(&self, status: &Status) -> Error {
        if matches!(status.code(), Code::InvalidArgument | Code::OutOfRange) {
            return Error::invalid("server", status.message());
        }
        let index = self.messages.next_index();
        Error::Remote(format!(
            "cannot get row {index} from {}: {}",
            self.url,
            describe(status)
        ))
    }
}

/// What the packed messages of permutations and deals have in common.
#[derive(Default)]
struct Received {
    count: u32,
    packed: PackedRows,
    /// Those that a condition selected.
    indexes: Vec<u64>,
}

impl From<PermuteResponse> for Received {
    fn from(message: PermuteResponse) -> Self {
        Self {
            count: message.count,
            packed: message.packed.unwrap_or_default(),
            indexes: Vec::new(),
        }
    }
}

impl From<DealResponse> for Received {
    fn from(message: DealResponse) -> Self {
        Self {
            count: message.count,
            packed: message.packed.unwrap_or_default(),
            indexes: message.indexes,
        }
    }
}

struct Fetch<R: Resumable> {
    call: BlockingCall<R>,
    plan: Plan,
    /// The last message, and its first index.
    received: Received,
    start: u64,
}

impl<R: Resumable> Fetch<R> {
    fn new(call: BlockingCall<R>, plan: &Plan) -> Self {
        Self {
            call,
            plan: plan.clone(),
            received: Received::default(),
            start: plan.span().start,
        }
    }
}

impl<R: Resumable + Send> RemoteRows for Fetch<R>
where
    Received: From<R::Response>,
{
    fn advance(&mut self) -> Result<bool, Error> {
        // Letting go of the last rows first lets the connection reuse their memory.
        self.received = Received::default();
        self.start = self.call.messages.next_index();
        let Some(message) = self.call.message()? else {
            return Ok(false);
        };
        let received = Received::from(message);
        let packed = &received.packed;
        self.plan.check_packed(
            received.count,
            packed.row_length,
            packed.item_bytes,
            &packed.data,
        )?;
        self.received = received;
        Ok(true)
    }

    fn batch(&self) -> Batch<'_> {
        let covered = self.start..self.call.messages.next_index();
        let selected = self
            .plan
            .outlook()
            .is_search()
            .then_some(&self.received.indexes[..]);
        Batch::new(
            self.plan.source(),
            &self.received.packed.data,
            covered,
            selected,
        )
    }
}
