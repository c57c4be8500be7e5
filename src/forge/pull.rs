//! A pull request, in the terms that all forges share.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PullState {
    Open,
    Merged,
    /// Closed without a merge.
    Closed,
}

#[derive(Clone, Debug)]
pub struct PullRequest {
    pub number: u64,
    pub url: String,
    pub title: String,
    pub body: String,
    pub labels: Vec<String>,
    pub head_commit: String,
    pub state: PullState,
}

pub struct NewPullRequest<'a> {
    pub base: &'a str,
    pub head: &'a str,
    pub title: &'a str,
    pub body: &'a str,
    pub is_draft: bool,
}

/// Adds `prefix` to the title of a draft, which is how GitLab and Gitea mark one.
pub fn draft_title(title: &str, prefix: &str, is_draft: bool) -> String {
    if is_draft && !title.starts_with(prefix) {
        format!("{prefix}{title}")
    } else {
        title.to_owned()
    }
}

/// A body with Unix line breaks. A forge stores CRLF once a person edits it in a browser.
pub fn normalized_body(body: Option<String>) -> String {
    body.unwrap_or_default().replace("\r\n", "\n")
}
