//! Reflection. tonic's ends the stream at an unknown symbol, where the protocol wants an error response.
//! So it is asked each question in a call of its own.

use futures_util::stream::{self, BoxStream, StreamExt};
use hyper::Uri;
use tonic::service::Routes;
use tonic::{Request, Response, Status, Streaming};
use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;
use tonic_reflection::pb::v1::server_reflection_response::MessageResponse;
use tonic_reflection::pb::v1::server_reflection_server::ServerReflection;
use tonic_reflection::pb::v1::{ErrorResponse, ServerReflectionRequest, ServerReflectionResponse};
use tonic_reflection::pb::{v1, v1alpha};
use yates_core::text::redacted;

pub(super) const OUR_DESCRIPTORS: &[u8] =
    include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

pub(super) const PATH: &str = "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo";
pub(super) const V1ALPHA_PATH: &str =
    "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo";

/// The two versions have the same messages, so the newer one answers for both.
pub(super) async fn redirect_to_v1(mut request: axum::extract::Request) -> axum::extract::Request {
    *request.uri_mut() = Uri::from_static(PATH);
    request
}

/// It calls tonic's service directly, with no connection between.
#[derive(Clone)]
pub(super) struct Reflection(ServerReflectionClient<Routes>);

impl Reflection {
    pub fn new() -> Self {
        let service = tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(OUR_DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(v1::FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(v1alpha::FILE_DESCRIPTOR_SET)
            // Lets grpcurl print error details.
            .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
            .build_v1()
            .expect("the descriptors are compiled in");
        Self(ServerReflectionClient::new(Routes::new(service).prepare()))
    }

    async fn answer(mut self, question: ServerReflectionRequest) -> ServerReflectionResponse {
        let ask = async {
            let only_question = stream::iter([question.clone()]);
            let mut answers = self.0.server_reflection_info(only_question).await?;
            let answer = answers.get_mut().message().await?;
            answer.ok_or_else(|| Status::internal("reflection gave no answer"))
        };
        ask.await.unwrap_or_else(|status| {
            let error = ErrorResponse {
                error_code: status.code().into(),
                error_message: redacted(status.message()),
            };
            ServerReflectionResponse {
                valid_host: question.host.clone(),
                original_request: Some(question),
                message_response: Some(MessageResponse::ErrorResponse(error)),
            }
        })
    }
}

#[tonic::async_trait]
impl ServerReflection for Reflection {
    type ServerReflectionInfoStream = BoxStream<'static, Result<ServerReflectionResponse, Status>>;

    async fn server_reflection_info(
        &self,
        request: Request<Streaming<ServerReflectionRequest>>,
    ) -> Result<Response<Self::ServerReflectionInfoStream>, Status> {
        let reflection = self.clone();
        let answers = request.into_inner().then(move |question| {
            let reflection = reflection.clone();
            async move { Ok(reflection.answer(question?).await) }
        });
        Ok(Response::new(answers.boxed()))
    }
}
