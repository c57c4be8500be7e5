//! GitHub's rules for pull requests.

use serde_json::{Value, json};

use super::{OWNER, REPOSITORY, Remote, refusal};
use crate::support::{Request, Response};

const MAX_BODY_CHARS: usize = 65_536;
const MAX_TITLE_CHARS: usize = 256;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pull {
    pub number: usize,
    pub base: String,
    pub head: String,
    /// Differs from [`OWNER`] for a fork's branch.
    pub head_owner: String,
    /// Follows the branch while the pull request is open.
    pub commit: String,
    pub title: String,
    pub body: String,
    pub labels: Vec<String>,
    pub draft: bool,
    pub open: bool,
    pub merged: bool,
}

#[derive(Default)]
pub(super) struct Pulls {
    pub all: Vec<Pull>,
    pushes_seen: usize,
}

impl Pulls {
    /// A pull request closes when its branch is deleted or has nothing new, however briefly.
    pub fn follow_pushes(&mut self, remote: &Remote) {
        for (branch, commit) in remote.pushes().into_iter().skip(self.pushes_seen) {
            self.pushes_seen += 1;
            for pull in self
                .all
                .iter_mut()
                .filter(|pull| pull.open && pull.head_owner == OWNER && pull.head == branch)
            {
                pull.open = remote.ahead(&pull.base, &commit) > 0;
                if pull.open {
                    pull.commit.clone_from(&commit);
                }
            }
        }
    }

    pub fn add(&mut self, pull: Pull) -> &Pull {
        self.all.push(Pull {
            number: self.all.len() + 1,
            ..pull
        });
        self.all.last().unwrap()
    }

    /// Newest first, `most` to a page.
    pub fn list(&self, request: &Request, most: usize) -> Response {
        let state = request.param("state").unwrap_or("open");
        // GitHub ignores a head that does not name its owner.
        let head = request.param("head").and_then(|head| head.split_once(':'));
        let mut matches: Vec<&Pull> = (self.all.iter())
            .filter(|pull| state == "all" || pull.open == (state == "open"))
            .filter(|pull| request.param("base").is_none_or(|base| base == pull.base))
            .filter(|pull| head.is_none_or(|head| head == (&pull.head_owner, &pull.head)))
            .collect();
        if request.param("direction") != Some("asc") {
            matches.reverse();
        }
        let number = |name, default| {
            request
                .param(name)
                .map_or(default, |text| text.parse().unwrap())
        };
        let (size, page) = (number("per_page", 30).min(most), number("page", 1));
        let shown = matches.chunks(size).nth(page - 1).unwrap_or_default();
        let response = Response::json(200, &shown.iter().map(|pull| pull.json(request)).collect());
        if page * size >= matches.len() {
            return response;
        }
        let mut next =
            reqwest::Url::parse(&format!("{}{}", origin(request), request.path)).unwrap();
        let kept = request.query.iter().filter(|(name, _)| name != "page");
        next.query_pairs_mut()
            .extend_pairs(kept)
            .append_pair("page", &(page + 1).to_string());
        response.header("Link", format!("<{next}>; rel=\"next\""))
    }

    pub fn create(&mut self, request: &Request, fields: &Value, remote: &Remote) -> Response {
        let text = |name: &str| fields[name].as_str().unwrap_or_default().to_owned();
        let (base, head) = (
            text("base"),
            text("head")
                .trim_start_matches(&format!("{OWNER}:"))
                .to_owned(),
        );
        let (Some(_), Some(commit)) = (remote.tip(&base), remote.tip(&head)) else {
            return invalid("base or head is invalid");
        };
        if self.all.iter().any(|pull| {
            pull.open && pull.head_owner == OWNER && pull.head == head && pull.base == base
        }) {
            return invalid(&format!(
                "A pull request already exists for {OWNER}:{head}."
            ));
        }
        if remote.ahead(&base, &head) == 0 {
            return invalid(&format!("No commits between {base} and {head}"));
        }
        let pull = Pull {
            base,
            head,
            commit,
            head_owner: OWNER.into(),
            title: text("title"),
            body: text("body"),
            draft: fields["draft"] == true,
            open: true,
            ..Pull::default()
        };
        pull.complaint()
            .unwrap_or_else(|| Response::json(201, &self.add(pull).json(request)))
    }

    pub fn update(
        &mut self,
        request: &Request,
        number: &str,
        fields: &Value,
        remote: &Remote,
    ) -> Response {
        let Some(pull) = self.numbered(number) else {
            return refusal(404, "Not Found");
        };
        let text = |name: &str, old: &str| fields[name].as_str().unwrap_or(old).to_owned();
        let changed = Pull {
            title: text("title", &pull.title),
            body: text("body", &pull.body),
            open: fields["state"]
                .as_str()
                .map_or(pull.open, |state| state == "open"),
            ..pull.clone()
        };
        if changed.open
            && !pull.open
            && (pull.merged || remote.tip(&pull.head).as_ref() != Some(&pull.commit))
        {
            return invalid("state cannot be changed. The branch was force-pushed or recreated.");
        }
        changed.complaint().unwrap_or_else(|| {
            *pull = changed;
            Response::json(200, &pull.json(request))
        })
    }

    pub fn label(&mut self, number: &str, fields: &Value) -> Response {
        let Some(pull) = self.numbered(number) else {
            return refusal(404, "Not Found");
        };
        let labels = fields
            .get("labels")
            .unwrap_or(fields)
            .as_array()
            .filter(|labels| !labels.is_empty());
        let Some(labels) = labels else {
            return invalid("labels must not be empty");
        };
        pull.labels.extend(
            labels
                .iter()
                .map(|label| label.as_str().unwrap().to_owned()),
        );
        pull.labels.sort();
        pull.labels.dedup();
        Response::json(200, &pull.labels_json())
    }

    fn numbered(&mut self, number: &str) -> Option<&mut Pull> {
        self.all
            .iter_mut()
            .find(|pull| pull.number.to_string() == number)
    }
}

impl Pull {
    fn complaint(&self) -> Option<Response> {
        if self.body.chars().count() > MAX_BODY_CHARS {
            return Some(invalid("body is too long (maximum is 65536 characters)"));
        }
        (!(1..=MAX_TITLE_CHARS).contains(&self.title.chars().count()))
            .then(|| invalid("title is missing or too long"))
    }

    fn labels_json(&self) -> Value {
        self.labels
            .iter()
            .map(|name| json!({"name": name}))
            .collect()
    }

    fn json(&self, request: &Request) -> Value {
        let side = |owner: &str, branch: &str| {
            let name = REPOSITORY.replacen(OWNER, owner, 1);
            json!({"label": format!("{owner}:{branch}"), "ref": branch, "repo": {"full_name": name}})
        };
        let mut head = side(&self.head_owner, &self.head);
        head["sha"] = json!(self.commit);
        json!({
            "id": 1000 + self.number, "number": self.number,
            "html_url": format!("{}/{REPOSITORY}/pull/{}", origin(request), self.number),
            "state": if self.open { "open" } else { "closed" },
            "merged_at": self.merged.then_some("2026-01-01T00:00:00Z"),
            "title": self.title, "body": Some(&self.body).filter(|body| !body.is_empty()),
            "draft": self.draft, "labels": self.labels_json(), "head": head, "base": side(OWNER, &self.base),
        })
    }
}

fn origin(request: &Request) -> String {
    format!("http://{}", request.header("host").unwrap())
}

fn invalid(message: &str) -> Response {
    let errors = [json!({"resource": "PullRequest", "code": "custom", "message": message})];
    Response::json(
        422,
        &json!({"message": "Validation Failed", "errors": errors, "status": "422"}),
    )
}
