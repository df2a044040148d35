//! Running a plan on a server, for a reader that blocks.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::{Handle, Runtime};
use tonic::{Code, Status};
use yates_core::text::redacted;

use super::connection::describe;
use super::messages::Messages;
use super::resumable::Resumable;
use super::retries::may_pass;
use super::{Client, ClientBuilder};
use crate::grpc::proto::{DealRequest, Encoding, PackedRows, PermuteRequest, TallyRequest};
use crate::request::{Plan, Remote, RemoteBatch, RemoteCall, Span, Stop, Subject};
use crate::{Error, Tally};

/// How often a wait for a message looks at its stop.
const STOP_INTERVAL: Duration = Duration::from_millis(20);

/// For [`Runner::server`](crate::request::Runner::server).
impl TryFrom<ClientBuilder> for Box<dyn Remote> {
    type Error = Error;

    fn try_from(client: ClientBuilder) -> Result<Self, Error> {
        // On one thread, rows stay in its cache. A connection that lapses behind a slow reader is resumed.
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build();
        let runtime = runtime
            .map_err(|error| Error::Internal(format!("cannot start the client: {error}")))?;
        Ok(Box::new(BlockingClient {
            url: redacted(&client.url).into(),
            client: runtime.block_on(async { client.build() })?,
            runtime: Arc::new(runtime),
        }))
    }
}

#[derive(Clone)]
struct BlockingClient {
    client: Client,
    url: Arc<str>,
    runtime: Arc<Runtime>,
}

impl Remote for BlockingClient {
    fn rows(&self, plan: &Plan, stop: Stop) -> Result<RemoteCall<RemoteBatch>, Error> {
        let plan = self.admit(plan)?;
        if matches!(plan.subject(), Subject::Permutations(_)) {
            let mut request = PermuteRequest::try_from(&plan)?;
            request.set_encoding(Encoding::Packed);
            return Ok(self.call(request, stop, move |message, start| {
                let covered = start..start + u64::from(message.count);
                batch_of(message.packed, Vec::new(), covered, &plan)
            }));
        }
        let mut request = DealRequest::try_from(&plan)?;
        request.set_encoding(Encoding::Packed);
        Ok(self.call(request, stop, move |message, start| {
            let covered = start..message.next_start();
            batch_of(message.packed, message.indexes, covered, &plan)
        }))
    }

    fn tallies(&self, plan: &Plan, stop: Stop) -> Result<RemoteCall<Tally>, Error> {
        let request = TallyRequest::try_from(&self.admit(plan)?)?;
        Ok(self.call(request, stop, |message, _| {
            Ok(message.tally().expect("the client has checked it"))
        }))
    }
}

impl BlockingClient {
    /// The plan to ask for. A search gets an end, so that the server never gives up on it: the run does that.
    fn admit(&self, plan: &Plan) -> Result<Plan, Error> {
        if plan.origin().key().is_some() {
            self.client.connection.require_private("secret rows need")?;
        }
        let outlook = plan.outlook();
        let end = outlook
            .is_search()
            .then(|| plan.span().end.unwrap_or(u64::MAX));
        plan.with_span(Span::new(plan.span().start, Some(outlook.most_rows()), end))
    }

    /// `read` gets each message, and the index at which that begins.
    fn call<R: Resumable, T>(
        &self,
        request: R,
        stop: Stop,
        read: impl Fn(R::Response, u64) -> Result<T, Error> + Send + 'static,
    ) -> RemoteCall<T> {
        let mut call = BlockingCall {
            messages: self.client.call(request),
            client: self.clone(),
            stop,
        };
        Box::new(std::iter::from_fn(move || {
            let start = call.messages.next_index();
            let message = call.message().transpose()?;
            Some(message.and_then(|message| read(message, start)))
        }))
    }
}

struct BlockingCall<R: Resumable> {
    messages: Messages<R>,
    client: BlockingClient,
    stop: Stop,
}

impl<R: Resumable> BlockingCall<R> {
    fn message(&mut self) -> Result<Option<R::Response>, Error> {
        let outcome = self.client.runtime.block_on(async {
            if !self.messages.is_open() {
                // The server may have closed an idle connection since the last call.
                let_the_connection_run().await;
            }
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
        let (index, url) = (self.messages.next_index(), &self.client.url);
        let message = format!("cannot get row {index} from {url}: {}", describe(status));
        match status.code() {
            Code::InvalidArgument | Code::OutOfRange => Error::invalid("server", status.message()),
            Code::Unauthenticated => Error::Unauthenticated(message),
            code if may_pass(code) => Error::Unreachable(message),
            _ => Error::Remote(message),
        }
    }
}

/// The server hears of the cancel now, and not with the next call.
impl<R: Resumable> Drop for BlockingCall<R> {
    fn drop(&mut self) {
        if self.messages.cancel() && Handle::try_current().is_err() {
            self.client.runtime.block_on(let_the_connection_run());
        }
    }
}

/// The runtime works only while it is waited on. One turn polls the socket, and the next acts on that.
async fn let_the_connection_run() {
    tokio::task::yield_now().await;
    tokio::task::yield_now().await;
}

/// An error unless these can be rows of `plan`. That there are as many as the message counts has been checked.
fn batch_of(
    packed: Option<PackedRows>,
    indexes: Vec<u64>,
    covered: Range<u64>,
    plan: &Plan,
) -> Result<RemoteBatch, Error> {
    let shape = (plan.row_len() as u32, plan.item_bytes() as u32);
    // Each width keeps its own type, so that the compiler compares many values at once.
    let highest_of = |packed: &PackedRows| match packed.item_bytes {
        1 => highest(&packed.data, u8::from_le_bytes).into(),
        2 => highest(&packed.data, u16::from_le_bytes).into(),
        _ => highest(&packed.data, u32::from_le_bytes),
    };
    let packed = packed.filter(|packed| {
        (packed.row_length, packed.item_bytes) == shape && highest_of(packed) <= plan.max_value()
    });
    let message = "a message from the server has rows that don't match the request";
    let bytes = packed.ok_or_else(|| Error::Remote(message.into()))?.data;
    Ok(RemoteBatch {
        bytes,
        indexes,
        covered,
    })
}

fn highest<const N: usize, T: Ord + Default>(data: &[u8], decode: impl Fn([u8; N]) -> T) -> T {
    let values = data.as_chunks().0.iter().copied().map(decode);
    values.fold(T::default(), T::max)
}
