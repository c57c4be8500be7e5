//! What the HTTP clients for registries and for forges share.

/// A builder for a client that names this program.
#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, which no registry requires; aws-lc takes minutes to build"
)]
pub fn client_builder() -> reqwest::ClientBuilder {
    // This fails only if the process has chosen a provider already, which then serves.
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().user_agent(concat!("tagbuoy/", env!("CARGO_PKG_VERSION")))
}
