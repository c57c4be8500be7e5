/// A registry on loopback for the doc examples. Every repository has `release`, and takes new tags for it.
fn start_registry(release: &str) -> std::io::Result<String> {
    use std::io::{BufRead, BufReader, Read, Write};

    const CONFIG: &str = "{}";
    const IMAGE: &str = r#"{"schemaVersion":2,"layers":[],"config":{
        "mediaType":"application/vnd.oci.image.config.v1+json","size":2,
        "digest":"sha256:44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a"}}"#;
    let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}", listener.local_addr()?);
    let mut tags = vec![release.to_owned()];
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut reader = BufReader::new(&stream);
            let lines = (&mut reader).lines().map_while(Result::ok);
            let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let words: Vec<&str> = head[0].split(' ').collect();
            let name = words[1].rsplit('/').next().unwrap().to_owned();
            let (status, body) = if words[0] == "PUT" {
                reader.read_exact(&mut [0; IMAGE.len()]).unwrap();
                tags.push(name);
                (201, String::new())
            } else if name.starts_with("list") {
                (200, format!(r#"{{"tags":{tags:?}}}"#))
            } else if words[1].contains("/blobs/") {
                (200, CONFIG.to_owned())
            } else if tags.contains(&name) || name.starts_with("sha256:") {
                (200, IMAGE.to_owned())
            } else {
                (404, String::new())
            };
            let headers = "docker-distribution-api-version: registry/2.0\r\nconnection: close";
            let _ = write!(stream, "HTTP/1.1 {status} \r\n{headers}\r\n\r\n{body}");
        }
    });
    Ok(url)
}
