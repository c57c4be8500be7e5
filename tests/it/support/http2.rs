//! HTTP/2 over TLS on loopback, in front of a plain server. Each stream gets a connection to that.

use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use bytes::Bytes;
use tokio::sync::oneshot;
use tokio_rustls::TlsAcceptor;

use super::registry::plain_client;
use super::tls::Identity;

const MAX_STREAMS: u32 = 250;

type Failure = Box<dyn std::error::Error + Send + Sync>;

#[derive(Clone, Copy, Default)]
pub struct Conditions {
    pub request_latency: Duration,
    pub connection_latency: Duration,
    /// The first connection answers this many requests, and after them only pings.
    pub stalls_after: Option<usize>,
}

/// Stops when dropped.
pub struct Http2 {
    pub host: String,
    /// The certificate to trust, as PEM.
    pub authority: String,
    connections: Arc<AtomicUsize>,
    _stop: oneshot::Sender<()>,
}

impl Http2 {
    #[allow(deprecated, reason = "the product uses ring too")]
    pub fn in_front_of(backend: &str, conditions: Conditions) -> Self {
        let Identity {
            authority,
            certificate,
            key,
        } = Identity::new();
        let key = rustls::pki_types::PrivatePkcs8KeyDer::from(key.serialize_der());
        let mut config = rustls::ServerConfig::builder_with_provider(
            rustls::crypto::ring::default_provider().into(),
        )
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.der().clone()], key.into())
        .unwrap();
        config.alpn_protocols = vec![b"h2".to_vec()];
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let (stop, stopped) = oneshot::channel();
        let server = Self {
            host: listener.local_addr().unwrap().to_string(),
            authority,
            connections: Arc::default(),
            _stop: stop,
        };
        let front = Front {
            acceptor: TlsAcceptor::from(Arc::new(config)),
            client: plain_client(),
            backend: backend.into(),
            conditions,
        };
        let connections = server.connections.clone();
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()
                .unwrap();
            runtime.spawn(async move {
                let listener = tokio::net::TcpListener::from_std(listener).unwrap();
                while let Ok((stream, _)) = listener.accept().await {
                    let is_first = connections.fetch_add(1, SeqCst) == 0;
                    tokio::spawn(front.clone().serve(stream, is_first));
                }
            });
            let _ = runtime.block_on(stopped);
        });
        server
    }

    pub fn connections(&self) -> usize {
        self.connections.load(SeqCst)
    }
}

#[derive(Clone)]
struct Front {
    acceptor: TlsAcceptor,
    client: reqwest::Client,
    backend: Arc<str>,
    conditions: Conditions,
}

impl Front {
    async fn serve(self, stream: tokio::net::TcpStream, is_first: bool) -> Result<(), Failure> {
        stream.set_nodelay(true)?;
        tokio::time::sleep(self.conditions.connection_latency).await;
        let stream = self.acceptor.accept(stream).await?;
        let mut connection = h2::server::Builder::new()
            .max_concurrent_streams(MAX_STREAMS)
            .handshake(stream)
            .await?;
        let mut left = self
            .conditions
            .stalls_after
            .filter(|_| is_first)
            .unwrap_or(usize::MAX);
        let mut unanswered = Vec::new();
        while let Some((request, reply)) = connection.accept().await.transpose()? {
            if left == 0 {
                unanswered.push((request, reply));
            } else {
                left -= 1;
                tokio::spawn(self.clone().forward(request, reply));
            }
        }
        Ok(())
    }

    /// Only reads, which have no body.
    async fn forward(
        self,
        request: ::http::Request<h2::RecvStream>,
        mut reply: h2::server::SendResponse<Bytes>,
    ) -> Result<(), Failure> {
        tokio::time::sleep(self.conditions.request_latency).await;
        let uri = request.uri();
        let url = format!("{}{}", self.backend, uri.path_and_query().ok_or("no path")?);
        let answer = self
            .client
            .request(request.method().clone(), url)
            .headers(request.headers().clone())
            .header("host", uri.authority().ok_or("no host")?.as_str())
            .header("x-forwarded-proto", "https")
            .send()
            .await?;
        let mut head = ::http::Response::new(());
        (*head.status_mut(), *head.headers_mut()) = (answer.status(), answer.headers().clone());
        let body = answer.bytes().await?;
        let mut stream = reply.send_response(head, body.is_empty())?;
        if !body.is_empty() {
            stream.send_data(body, true)?;
        }
        Ok(())
    }
}
