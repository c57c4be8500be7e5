//! The embedded registry's answers.

use serde_json::{Value, json};

use super::auth::Tokens;
use super::behaviour::Behaviour;
use super::{Request, Response, Store, digest_of, error, paging};

const BACKEND: &str = "/v2/regional-backend/";

pub struct Api<'a> {
    pub behaviour: &'a Behaviour,
    pub tokens: &'a Tokens,
    pub store: &'a Store,
}

impl Api<'_> {
    pub fn answer(&self, request: &Request) -> Response {
        if request.path == "/token" {
            return self.tokens.issue(request, self.behaviour, self.store);
        }
        let at_backend = request.path.strip_prefix(BACKEND);
        let Some(path) = at_backend.or(request.path.strip_prefix("/v2/")) else {
            return Response::new(404);
        };
        let response = match path.rsplitn(3, '/').collect::<Vec<_>>()[..] {
            [""] => self
                .tokens
                .refusal(request, None, self.behaviour)
                .unwrap_or(Response::json(200, &json!({}))),
            _ if self.behaviour.read_only && request.method == "PUT" => {
                error(405, "UNSUPPORTED", "Only GET and HEAD are allowed")
            }
            _ if self.behaviour.redirects && at_backend.is_none() => {
                Response::new(307).header("Location", request.target.replacen("/v2/", BACKEND, 1))
            }
            [name, kind, repository] => {
                (self
                    .tokens
                    .refusal(request, Some(repository), self.behaviour))
                .unwrap_or_else(|| self.in_repository(request, repository, kind, name))
            }
            _ => Response::new(404),
        };
        response.header("Docker-Distribution-Api-Version", "registry/2.0")
    }

    fn in_repository(
        &self,
        request: &Request,
        repository: &str,
        kind: &str,
        name: &str,
    ) -> Response {
        match (request.method.as_str(), kind) {
            ("PUT", "manifests") => self.put_manifest(request, repository, name),
            ("GET" | "HEAD", "manifests") => self.get_manifest(request, repository, name),
            ("GET" | "HEAD", "blobs") => match self.store.blob(name) {
                Some(bytes) => Response::new(200).body("application/octet-stream", bytes),
                None => self.not_found("BLOB_UNKNOWN"),
            },
            ("GET", "tags") if !self.store.has_repository(repository) => {
                self.not_found("NAME_UNKNOWN")
            }
            ("GET", "tags") => paging::page(request, repository, self.behaviour.paging, self.store),
            _ => error(405, "UNSUPPORTED", "The operation is unsupported."),
        }
    }

    fn get_manifest(&self, request: &Request, repository: &str, name: &str) -> Response {
        let Some(bytes) = self.store.manifest(repository, name) else {
            return self.not_found("MANIFEST_UNKNOWN");
        };
        let body: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let media_type = body["mediaType"].as_str().unwrap_or(super::OCI_MANIFEST);
        // Real registries give this false 404 to a client that does not name the type.
        if !request
            .headers
            .iter()
            .any(|(name, value)| name == "accept" && value.contains(media_type))
        {
            return self.not_found("MANIFEST_UNKNOWN");
        }
        let mut response = Response::new(200);
        if !self
            .behaviour
            .no_digest_on
            .contains(&request.method.as_str())
        {
            response = response.header("Docker-Content-Digest", digest_of(&bytes));
        }
        response.body(media_type, bytes)
    }

    fn put_manifest(&self, request: &Request, repository: &str, tag: &str) -> Response {
        let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let declared = body["mediaType"].as_str();
        if !body.is_object()
            || declared.is_some_and(|declared| Some(declared) != request.header("content-type"))
        {
            return error(400, "MANIFEST_INVALID", "manifest invalid");
        }
        let mut children = body["manifests"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|child| child["digest"].as_str());
        if children.any(|child| self.store.digest(repository, child).is_none()) {
            return error(400, "MANIFEST_BLOB_UNKNOWN", "blob unknown to registry");
        }
        if let (Some((status, code, message)), Some(_)) =
            (self.behaviour.immutable, self.store.digest(repository, tag))
        {
            return error(status, code, message);
        }
        let digest = self.store.put_manifest(repository, &request.body);
        if !tag.contains(':') {
            self.store.tag(repository, tag, &digest);
        }
        Response::new(201)
            .header("Location", format!("/v2/{repository}/manifests/{digest}"))
            .header("Docker-Content-Digest", digest)
    }

    fn not_found(&self, code: &str) -> Response {
        error(
            404,
            self.behaviour.not_found_code.unwrap_or(code),
            "not known to the registry",
        )
    }
}
