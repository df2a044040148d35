//! The certificate and the tokens, as they were when their files were last read.

use std::path::Path;
use std::sync::Arc;

use hyper::HeaderMap;
use hyper::header::AUTHORIZATION;
use subtle::{Choice, ConstantTimeEq};
use tokio_rustls::rustls::pki_types::pem::{self, PemObject};
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::{TlsAcceptor, rustls};
use tonic::Status;
use yates_core::invalid;
use yates_input::{any_tokens_in, read_secrets, read_tokens, require};

use super::config::Config;
use super::connection::ALPN_HTTP1;
use crate::Error;

#[derive(Clone)]
pub(crate) struct Access {
    pub tls: Option<TlsAcceptor>,
    /// `None` if none is needed.
    tokens: Option<Vec<String>>,
}

impl Access {
    pub fn read(config: &Config) -> Result<Self, Error> {
        Ok(Self {
            tls: tls_of(config)?,
            tokens: config.token_file.as_deref().map(read_tokens).transpose()?,
        })
    }

    /// Takes what can be used of the files, so that a broken certificate keeps no revoked token alive.
    pub fn read_again(&mut self, config: &Config) -> Result<(), Error> {
        let mut faults = Vec::new();
        match config.token_file.as_deref().map(any_tokens_in).transpose() {
            Ok(tokens) => self.tokens = tokens,
            Err(error) => faults.push(format!("kept the old tokens: {error}")),
        }
        if self.tokens.as_ref().is_some_and(Vec::is_empty) {
            faults.push("no token is left, so every call is refused".into());
        }
        match tls_of(config) {
            Ok(tls) => self.tls = tls,
            Err(error) => faults.push(format!("kept the old certificate: {error}")),
        }
        require!(faults.is_empty(), "{}", faults.join("; "));
        Ok(())
    }

    pub fn needs_token(&self) -> bool {
        self.tokens.is_some()
    }

    pub fn authenticate(&self, headers: &HeaderMap) -> Result<(), Status> {
        let Some(tokens) = &self.tokens else {
            return Ok(());
        };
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
        for token in tokens {
            matches |= given.as_bytes().ct_eq(token.as_bytes());
        }
        if matches.into() {
            Ok(())
        } else {
            Err(Status::unauthenticated("the bearer token is wrong"))
        }
    }
}

fn tls_of(config: &Config) -> Result<Option<TlsAcceptor>, Error> {
    let Some((certificate, key)) = config.tls_cert.as_ref().zip(config.tls_key.as_ref()) else {
        return Ok(None);
    };
    let chain = read_pem("tls-cert", certificate, "certificate", |text| {
        let chain: Vec<_> = CertificateDer::pem_slice_iter(text).collect::<Result<_, _>>()?;
        if chain.is_empty() {
            return Err(pem::Error::NoItemsFound);
        }
        Ok(chain)
    })?;
    let content = "unencrypted private key";
    let private_key = read_pem("tls-key", key, content, PrivateKeyDer::from_pem_slice)?;
    let unusable = |error| {
        let certificate = certificate.display();
        let key = key.display();
        invalid!(
            "tls-cert",
            "cannot use tls-cert {certificate} with tls-key {key}: {error}"
        )
    };
    let provider = rustls::crypto::aws_lc_rs::default_provider();
    let mut config = rustls::ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .expect("the provider supports the default versions")
        .with_no_client_auth()
        .with_single_cert(chain, private_key)
        .map_err(unusable)?;
    config.alpn_protocols = vec![b"h2".to_vec(), ALPN_HTTP1.to_vec()];
    Ok(Some(Arc::new(config).into()))
}

/// The parser's own messages list bytes, which may be a key's, so they are replaced.
fn read_pem<T>(
    flag: &'static str,
    path: &Path,
    content: &str,
    parse: impl FnOnce(&[u8]) -> Result<T, pem::Error>,
) -> Result<T, Error> {
    parse(&read_secrets(flag, path)?).map_err(|error| {
        let fault = match error {
            pem::Error::NoItemsFound => {
                format!("it holds no {content} in PEM, after a -----BEGIN line")
            }
            pem::Error::MissingSectionEnd { .. } => {
                "it is cut short: an -----END line is missing".into()
            }
            _ => "its PEM text is damaged".into(),
        };
        invalid!(flag, "cannot use {flag} {}: {fault}", path.display())
    })
}
