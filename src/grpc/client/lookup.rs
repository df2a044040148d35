//! From a server's name to a socket, anew for each connection.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::dns::Name;
use tonic::transport::{Channel, Endpoint};

pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// It connects on first use.
pub(super) fn channel_to(endpoint: &Endpoint) -> Channel {
    let resolver = tower::service_fn(|name: Name| Box::pin(addresses_of(name)));
    let mut connector = HttpConnector::new_with_resolver(resolver);
    connector.enforce_http(false);
    connector.set_nodelay(true);
    connector.set_connect_timeout(Some(CONNECT_TIMEOUT));
    endpoint.connect_with_connector_lazy(connector)
}

/// In random order, but with the system's choice of IPv4 or IPv6 first. The system's own order would send every
/// client of a name to the same replica.
async fn addresses_of(name: Name) -> io::Result<impl Iterator<Item = SocketAddr>> {
    let mut addresses = Vec::from_iter(tokio::net::lookup_host((name.as_str(), 0)).await?);
    let prefers_ipv4 = addresses.first().is_some_and(SocketAddr::is_ipv4);
    addresses
        .sort_by_cached_key(|address| (address.is_ipv4() != prefers_ipv4, getrandom::u32().ok()));
    Ok(addresses.into_iter())
}
