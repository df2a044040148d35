//! The certificate and the tokens, as they were when their files were last read.

use std::path::Path;
use std::sync::Arc;

use hyper::HeaderMap;
use hyper::header::AUTHORIZATION;
use subtle::{Choice, ConstantTimeEq};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::{TlsAcceptor, rustls};
use tonic::Status;

use crate::Error;
use crate::grpc::read_tokens;
use crate::grpc::server::config::Config;

pub(crate) struct Access {
    pub tls: Option<TlsAcceptor>,
    /// Empty if none is needed.
    tokens: Vec<String>,
}

impl Access {
    pub fn read(config: &Config) -> Result<Self, Error> {
        let tls = match (&config.tls_cert, &config.tls_key) {
            (Some(certificate), Some(key)) => Some(tls_acceptor(certificate, key)?),
            _ => None,
        };
        let tokens = config
            .token_file
            .as_deref()
            .map(read_tokens)
            .transpose()?
            .unwrap_or_default();
        Ok(Self { tls, tokens })
    }

    pub fn needs_token(&self) -> bool {
        !self.tokens.is_empty()
    }

    pub fn authenticate(&self, headers: &HeaderMap) -> Result<(), Status> {
        if !self.needs_token() {
            return Ok(());
        }
        let header = headers
            .get(AUTHORIZATION)
            .and_then(|value| value.to_str().ok()?.split_once(' '));
        let Some((_, given)) = header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        else {
            return Err(Status::unauthenticated(
                "this server needs the header \"authorization: Bearer TOKEN\"",
            ));
        };
        let mut matches = Choice::from(0);
        for token in &self.tokens {
            matches |= given.as_bytes().ct_eq(token.as_bytes());
        }
        if matches.into() {
            Ok(())
        } else {
            Err(Status::unauthenticated("the bearer token is wrong"))
        }
    }
}

fn tls_acceptor(certificate: &Path, key: &Path) -> Result<TlsAcceptor, Error> {
    let unusable = |field, path: &Path, error: &dyn std::error::Error| {
        Error::invalid(
            field,
            format!("cannot use {field} {}: {error}", path.display()),
        )
    };
    let chain =
        CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let chain = chain.map_err(|error| unusable("tls-cert", certificate, &error))?;
    let key =
        PrivateKeyDer::from_pem_file(key).map_err(|error| unusable("tls-key", key, &error))?;
    let provider = rustls::crypto::aws_lc_rs::default_provider();
    let mut config = rustls::ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .expect("the provider supports the default versions")
        .with_no_client_auth()
        .with_single_cert(chain, key)
        .map_err(|error| unusable("tls-cert", certificate, &error))?;
    config.alpn_protocols = vec![b"h2".to_vec()];
    Ok(Arc::new(config).into())
}
