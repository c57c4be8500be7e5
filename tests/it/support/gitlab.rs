//! A stand-in for GitLab's merge request API, over a real bare repository.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::github::Remote;
use super::{Project, Request, Response, Run, Server};

pub const GITLAB_TOKEN: &str = "glpat-never-shown";
pub const PROJECT_ID: u64 = 7;

/// Stops when dropped.
pub struct GitLab {
    server: Server,
    pub remote: Arc<Remote>,
    /// Oldest first, as the API gives them.
    pub merge_requests: Arc<Mutex<Vec<Value>>>,
}

impl GitLab {
    /// Hosts `project`, and becomes its `origin`.
    pub fn hosting(project: &Project) -> Self {
        let (remote, merge_requests) = (Arc::new(Remote::of(project)), Arc::new(Mutex::default()));
        let (branches, all) = (remote.clone(), Arc::clone(&merge_requests));
        let server =
            Server::start(move |request| answer(request, &branches, &mut all.lock().unwrap()));
        Self {
            server,
            remote,
            merge_requests,
        }
    }
}

fn answer(request: &Request, remote: &Remote, all: &mut Vec<Value>) -> Response {
    if request.header("private-token") != Some(GITLAB_TOKEN) {
        return Response::json(401, &json!({"message": "401 Unauthorized"}));
    }
    for open in all.iter_mut().filter(|one| one["state"] == "opened") {
        open["sha"] = json!(remote.tip(open["source_branch"].as_str().unwrap()));
    }
    let route = request
        .path
        .strip_prefix(&format!("/api/v4/projects/{PROJECT_ID}/merge_requests"));
    let mut fields: Value = serde_json::from_slice(&request.body).unwrap_or_default();
    match (request.method.as_str(), route) {
        ("GET", Some("")) => {
            let is_asked = |one: &&Value| {
                ["source_branch", "target_branch"]
                    .iter()
                    .all(|key| one[key].as_str() == request.param(key))
            };
            let listed: Vec<&Value> = all.iter().rev().filter(is_asked).collect();
            // Pages of one, so that a client that reads only the first is caught.
            let page: usize = request
                .param("page")
                .map_or(1, |page| page.parse().unwrap());
            let next = if page < listed.len() {
                (page + 1).to_string()
            } else {
                String::new()
            };
            Response::json(200, &json!(Vec::from_iter(listed.get(page - 1))))
                .header("X-Next-Page", next)
        }
        ("POST", Some("")) => {
            let is_same = |one: &Value| {
                one["state"] == "opened"
                    && one["source_project_id"] == PROJECT_ID
                    && one["source_branch"] == fields["source_branch"]
            };
            if all.iter().any(is_same) {
                return Response::json(
                    409,
                    &json!({"message": ["Another open merge request already exists"]}),
                );
            }
            let iid = all.len() + 1;
            let more = json!({
                "iid": iid, "state": "opened", "labels": [], "web_url": format!("/-/merge_requests/{iid}"),
                "source_project_id": PROJECT_ID, "target_project_id": PROJECT_ID,
            });
            fields
                .as_object_mut()
                .unwrap()
                .extend(more.as_object().unwrap().clone());
            all.push(fields);
            Response::json(201, &all[iid - 1])
        }
        ("PUT", Some(iid)) => {
            let one = &mut all[iid[1..].parse::<usize>().unwrap() - 1];
            for (key, value) in fields.as_object().unwrap() {
                match (key.as_str(), value.as_str().unwrap()) {
                    ("state_event", "close") => one["state"] = json!("closed"),
                    ("add_labels", labels) => one["labels"]
                        .as_array_mut()
                        .unwrap()
                        .extend(labels.split(',').map(Value::from)),
                    ("title" | "description", text) => one[key] = json!(text.trim_end()),
                    _ => {
                        return Response::json(400, &json!({"error": format!("{key} is invalid")}));
                    }
                }
            }
            Response::json(200, one)
        }
        _ => Response::json(404, &json!({"message": "404 Project Not Found"})),
    }
}

impl Run {
    /// Gives the run the variables of a pipeline on `gitlab`, which include no access token.
    pub fn in_pipeline(self, gitlab: &GitLab) -> Self {
        self.env("GITLAB_CI", "true")
            .env("CI_API_V4_URL", gitlab.server.url() + "/api/v4")
            .env("CI_PROJECT_ID", PROJECT_ID.to_string())
            .env("CI_JOB_TOKEN", "job-token")
    }
}
