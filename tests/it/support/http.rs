//! A small HTTP/1.1 server on loopback, with a thread for each kept-alive connection.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use reqwest::Url;

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub method: String,
    /// The request line's target, as it was sent.
    pub target: String,
    pub version: String,
    /// Without the query, and not decoded.
    pub path: String,
    pub query: Vec<(String, String)>,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn new(method: &str, target: &str) -> Self {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        Self {
            method: method.into(),
            target: target.into(),
            path: path.into(),
            query: pairs(query),
            ..Self::default()
        }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    pub fn param(&self, name: &str) -> Option<&str> {
        self.query
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.as_str())
    }

    pub fn form(&self) -> Vec<(String, String)> {
        pairs(&String::from_utf8_lossy(&self.body))
    }

    /// Whether this has `method`, and `part` somewhere in its target.
    pub fn is(&self, method: &str, part: &str) -> bool {
        self.method == method && self.target.contains(part)
    }
}

fn pairs(encoded: &str) -> Vec<(String, String)> {
    let mut url = Url::parse("http://127.0.0.1/").unwrap();
    url.set_query(Some(encoded));
    url.query_pairs().into_owned().collect()
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    delivery: Delivery,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Delivery {
    Whole,
    CutShort,
    HangUp,
    Stall,
}

impl Response {
    pub fn new(status: u16) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: Vec::new(),
            delivery: Delivery::Whole,
        }
    }

    pub fn json(status: u16, body: &serde_json::Value) -> Self {
        Self::new(status).body("application/json", body.to_string())
    }

    /// Closes the connection without an answer.
    pub fn hang_up() -> Self {
        Self {
            delivery: Delivery::HangUp,
            ..Self::new(0)
        }
    }

    /// Says nothing until the client gives up.
    pub fn stall() -> Self {
        Self {
            delivery: Delivery::Stall,
            ..Self::new(0)
        }
    }

    /// Closes the connection half way through the body.
    pub fn cut_short(self) -> Self {
        Self {
            delivery: Delivery::CutShort,
            ..self
        }
    }

    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn body(self, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self {
            body: body.into(),
            ..self
        }
        .header("Content-Type", content_type)
    }
}

/// Stops when dropped.
pub struct Server {
    address: SocketAddr,
    stopped: Arc<AtomicBool>,
    connections: Arc<AtomicUsize>,
}

impl Server {
    pub fn start(handler: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        Self::with_handshake(Duration::ZERO, handler)
    }

    /// Each new connection first waits for `handshake`, as TCP and TLS would make it.
    pub fn with_handshake(
        handshake: Duration,
        handler: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            address: listener.local_addr().unwrap(),
            stopped: Arc::default(),
            connections: Arc::default(),
        };
        let (stopped, connections, handler) = (
            server.stopped.clone(),
            server.connections.clone(),
            Arc::new(handler),
        );
        thread::spawn(move || {
            for stream in listener
                .incoming()
                .flatten()
                .take_while(|_| !stopped.load(SeqCst))
            {
                connections.fetch_add(1, SeqCst);
                let handler = handler.clone();
                thread::spawn(move || {
                    thread::sleep(handshake);
                    // An error only means that the client went away.
                    let _ = serve(&stream, &*handler);
                });
            }
        });
        server
    }

    /// `127.0.0.1:PORT`
    pub fn host(&self) -> String {
        self.address.to_string()
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn connections(&self) -> usize {
        self.connections.load(SeqCst)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, SeqCst);
        let _ = TcpStream::connect(self.address);
    }
}

fn serve(mut stream: &TcpStream, handler: &dyn Fn(&Request) -> Response) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream);
    while let Some(request) = read_request(&mut reader)? {
        let response = handler(&request);
        let body = match response.delivery {
            Delivery::HangUp => break,
            Delivery::Stall => return io::copy(&mut reader, &mut io::sink()).map(drop),
            _ if request.method == "HEAD" => &[],
            Delivery::CutShort => &response.body[..response.body.len() / 2],
            Delivery::Whole => &response.body[..],
        };
        let mut head = format!(
            "HTTP/1.1 {} Status\r\nContent-Length: {}\r\n",
            response.status,
            response.body.len()
        );
        head.extend(
            response
                .headers
                .iter()
                .map(|(name, value)| format!("{name}: {value}\r\n")),
        );
        stream.write_all(&[head.as_bytes(), b"\r\n", body].concat())?;
        if response.delivery == Delivery::CutShort {
            break;
        }
    }
    Ok(())
}

fn read_request(reader: &mut BufReader<&TcpStream>) -> io::Result<Option<Request>> {
    // A client that tries TLS first must be turned away, not waited for.
    if !reader
        .fill_buf()?
        .first()
        .is_some_and(u8::is_ascii_uppercase)
    {
        return reader
            .get_mut()
            .write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n")
            .map(|()| None);
    }
    let mut lines = reader.by_ref().lines();
    let first = lines.next().transpose()?.unwrap_or_default();
    let [method, target, version] = first.split(' ').collect::<Vec<_>>()[..] else {
        return Ok(None);
    };
    let mut request = Request {
        version: version.into(),
        ..Request::new(method, target)
    };
    for line in lines {
        let line = line?;
        let Some((name, value)) = line.split_once(':') else {
            break;
        };
        request
            .headers
            .push((name.to_ascii_lowercase(), value.trim().into()));
    }
    request.body = vec![
        0;
        request
            .header("content-length")
            .and_then(|length| length.parse().ok())
            .unwrap_or(0)
    ];
    reader.read_exact(&mut request.body)?;
    Ok(Some(request))
}
