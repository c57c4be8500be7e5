//! Tag lists, followed to their last page.

use std::collections::{BTreeSet, HashSet};

use reqwest::{Method, StatusCode, Url};
use serde::de::{IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::api::require_ok;
use super::request::HttpRequest;
use super::response::HttpResponse;
use super::transport::is_safe_to_follow;
use super::{Client, Failure};
use crate::image::Repository;
use crate::net;

/// The most that ECR accepts.
const PAGE_SIZE: usize = 1000;
const MAX_TAGS: usize = 1_000_000;
/// A million signatures' tags on one page take 76 MiB.
const MAX_PAGE_MIB: usize = 96;
/// Pages in a row with no new tag, after which the paging counts as a loop.
const MAX_IDLE_PAGES: usize = 10;

#[derive(Deserialize)]
struct TagListBody {
    name: Option<String>,
    tags: Option<Page>,
}

/// The tags of one page, up to one past the limit: a page of short ones takes many times its size.
#[derive(Default)]
struct Page(Vec<String>);

impl<'de> Deserialize<'de> for Page {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for Page {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a list of tags")
    }

    fn visit_seq<S: SeqAccess<'de>>(mut self, mut tags: S) -> Result<Self, S::Error> {
        while self.0.len() <= MAX_TAGS
            && let Some(tag) = tags.next_element()?
        {
            self.0.push(tag);
        }
        while tags.next_element::<IgnoredAny>()?.is_some() {}
        Ok(self)
    }
}

/// Why a page is asked for, which decides what a refusal of it means.
#[derive(Clone, Copy, PartialEq, Eq)]
enum PageKind {
    First,
    /// The page before links to it.
    Linked,
    /// The page before was full and had no link, so there may be more.
    Guessed,
}

impl Client {
    /// Every tag, or those on the first `max_pages`. `NotFound` means that there is no such repository.
    pub async fn tags(
        &self,
        repository: &Repository,
        max_pages: usize,
    ) -> Result<BTreeSet<String>, Failure> {
        let session = self.session(repository)?;
        let list_url = session.url(&format!("{}/tags/list", repository.path()));
        let mut url = page_url(&list_url, []);
        let mut kind = PageKind::First;
        let mut tags = BTreeSet::new();
        let mut visited = HashSet::new();
        let (mut idle_pages, mut bytes) = (0, 0);
        while visited.len() < max_pages {
            if !visited.insert(url.clone()) || idle_pages > MAX_IDLE_PAGES {
                return Err(unavailable("the tag list's pages run in a loop"));
            }
            let request = HttpRequest {
                max_response_mib: MAX_PAGE_MIB,
                ..HttpRequest::new(Method::GET, url, "application/json")
            };
            let response = session.pull(repository, &request).await?;
            // ECR refuses a tag name as `last`; it would have sent a link had there been more.
            if kind == PageKind::Guessed && response.status == StatusCode::METHOD_NOT_ALLOWED {
                break;
            }
            match require_ok(&session, repository, &request, &response).await {
                Err(Failure::Missing) if kind != PageKind::First => {
                    return Err(unavailable("a later page of the tag list answered 404"));
                }
                outcome => outcome?,
            }

            let page = parse_page(&response)?;
            let guessed_next = page_after(&list_url, &page);
            let count_before = tags.len();
            let is_cut = page.len() > MAX_TAGS;
            bytes += page.iter().map(String::len).sum::<usize>();
            tags.extend(page);
            if is_cut || tags.len() > MAX_TAGS || bytes > MAX_PAGE_MIB << 20 {
                return Err(unavailable(
                    "the repository has more than the limit of 1,000,000 tags, or 96 MiB of them",
                ));
            }
            let has_new_tags = tags.len() > count_before;
            idle_pages = if has_new_tags { 0 } else { idle_pages + 1 };

            if let Some(next) = linked_page(&response)? {
                url = next;
                kind = PageKind::Linked;
            } else if has_new_tags && let Some(next) = guessed_next {
                url = next;
                kind = PageKind::Guessed;
            } else {
                break;
            }
        }
        Ok(tags)
    }
}

fn parse_page(response: &HttpResponse) -> Result<Vec<String>, Failure> {
    match serde_json::from_slice::<TagListBody>(&response.body) {
        // A repository with no tags may list them as null.
        Ok(body) if body.tags.is_some() || body.name.is_some() => {
            Ok(body.tags.unwrap_or_default().0)
        }
        _ => Err(response.unusable("answered 200 with something that is not a tag list")),
    }
}

/// Where the list would go on, if `page` is full.
fn page_after(list_url: &Url, page: &[String]) -> Option<Url> {
    if page.len() != PAGE_SIZE {
        return None;
    }
    let last = page.last()?.clone();
    Some(page_url(list_url, [("last".to_owned(), last)]))
}

/// The page that `response` links to, with the known flaws of such links repaired.
fn linked_page(response: &HttpResponse) -> Result<Option<Url>, Failure> {
    let next = net::next_page(&response.url, &response.headers)
        .map_err(|error| Failure::Unknown(error.to_string()))?;
    let Some(next) = next else {
        return Ok(None);
    };
    if !is_safe_to_follow(&response.url, &next) {
        return Err(unavailable("the link to the next page cannot be followed"));
    }
    let cursor = next
        .query_pairs()
        .into_owned()
        .filter(|(name, _)| name != "n");
    if has_shortened_path(&next, &response.url) {
        return Ok(Some(page_url(&response.url, cursor)));
    }
    if asks_for_no_tags(&next) {
        return Ok(Some(page_url(&next, cursor)));
    }
    Ok(Some(next))
}

/// Artifactory drops the virtual repository from the path.
fn has_shortened_path(link: &Url, current: &Url) -> bool {
    let Some(tail) = link.path().strip_prefix("/v2") else {
        return false;
    };
    link.origin() == current.origin()
        && link.path() != current.path()
        && current.path().ends_with(tail)
}

/// GHCR's links have `n=0`.
fn asks_for_no_tags(link: &Url) -> bool {
    link.query_pairs()
        .any(|(name, value)| name == "n" && value == "0")
}

/// `url` with our page size and `cursor` as its whole query.
fn page_url(url: &Url, cursor: impl IntoIterator<Item = (String, String)>) -> Url {
    let mut url = url.clone();
    url.query_pairs_mut()
        .clear()
        .append_pair("n", &PAGE_SIZE.to_string())
        .extend_pairs(cursor);
    url
}

fn unavailable(reason: &str) -> Failure {
    Failure::Unknown(reason.to_owned())
}
