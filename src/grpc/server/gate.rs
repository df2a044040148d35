//! What every request passes before its body is read: the token, and room for another stream.

use std::sync::Arc;

use hyper::body::Incoming;
use hyper::header::AUTHORIZATION;
use hyper::{HeaderMap, Request, Response};
use subtle::ConstantTimeEq;
use tonic::Status;
use tonic::codegen::Service;
use tonic::service::Routes;

use super::body::WatchedBody;
use super::call::Call;
use super::{SERVICE_NAME, State};

pub(super) async fn handle(
    mut request: Request<Incoming>,
    mut routes: Routes,
    state: Arc<State>,
) -> Response<WatchedBody> {
    let (service, method) = request.uri().path().trim_start_matches('/').split_once('/').unwrap_or_default();
    let method = ["Permute", "Deal"].into_iter().find(|&known| service == SERVICE_NAME && known == method);
    let call = method.map(|method| Arc::new(Call::begin(Arc::clone(&state), method)));
    // Load balancers check health without credentials.
    let token = state.token.as_deref().filter(|_| service != "grpc.health.v1.Health");
    let admitted = token
        .map_or(Ok(()), |token| authenticate(request.headers(), token))
        .and_then(|()| call.as_ref().map_or(Ok(()), |call| call.take_slot()));
    let response = match admitted {
        Ok(()) => {
            if let Some(call) = &call {
                request.extensions_mut().insert(Arc::clone(call));
            }
            let Ok(response) = routes.call(request).await;
            response
        }
        Err(status) => status.into_http(),
    };
    if let Some(call) = &call {
        call.note_status(response.headers());
    }
    response.map(|body| WatchedBody::new(body, call))
}

fn authenticate(headers: &HeaderMap, token: &str) -> Result<(), Status> {
    let header = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let Some((_, given)) = header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) else {
        return Err(Status::unauthenticated("this server needs the header \"authorization: Bearer TOKEN\""));
    };
    let matches = bool::from(given.as_bytes().ct_eq(token.as_bytes()));
    if matches { Ok(()) } else { Err(Status::unauthenticated("the bearer token is wrong")) }
}
