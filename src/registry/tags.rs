//! Tag lists, followed to their last page.

use std::collections::{BTreeSet, HashSet};

use reqwest::{Method, Url};
use serde::Deserialize;

use super::Client;
use super::LookupError;
use super::api::read;
use super::request::Request;
use super::response::Answer;
use super::transport::may_go;
use crate::image::Repository;

/// The most that ECR accepts.
const PAGE_SIZE: usize = 1000;
const MAX_TAGS: usize = 1_000_000;
const MAX_PAGE_MIB: usize = 160;
/// Pages in a row with no new tag, after which the paging counts as a loop.
const MAX_IDLE_PAGES: usize = 10;

#[derive(Deserialize)]
struct Page {
    name: Option<String>,
    tags: Option<Vec<String>>,
}

impl Client {
    /// Every tag, or those on the first `max_pages`. `Missing` means that there is no such repository.
    pub async fn tags(
        &self,
        repository: &Repository,
        max_pages: usize,
    ) -> Result<BTreeSet<String>, LookupError> {
        let session = self.session(repository)?;
        let mut url = session.url(&format!("{}/tags/list", repository.path()));
        url.set_query(Some(&format!("n={PAGE_SIZE}")));
        let first = url.clone();
        let (mut tags, mut visited) = (BTreeSet::new(), HashSet::new());
        let (mut idle_pages, mut is_guess) = (0, false);
        while visited.len() < max_pages {
            if !visited.insert(url.clone()) || idle_pages > MAX_IDLE_PAGES {
                return Err(LookupError::Unavailable(
                    "the tag list's pages run in a loop".into(),
                ));
            }
            let request = Request {
                max_mib: MAX_PAGE_MIB,
                ..Request::new(Method::GET, url.clone(), "application/json")
            };
            let answer = match read(&session, repository, &request).await {
                Ok(answer) => answer,
                // ECR refuses a tag name as `last`; it would have sent a link had there been more.
                Err(LookupError::Unavailable(problem))
                    if is_guess && problem.contains("answered 405") =>
                {
                    break;
                }
                Err(LookupError::NotFound) if url != first => {
                    return Err(LookupError::Unavailable(
                        "a later page of the tag list answered 404".into(),
                    ));
                }
                Err(failure) => return Err(failure),
            };
            let page = listed(&answer)?;
            let last_of_full_page = page.last().filter(|_| page.len() == PAGE_SIZE).cloned();
            let known = tags.len();
            tags.extend(page);
            if tags.len() > MAX_TAGS {
                return Err(LookupError::Unavailable(
                    "the repository has more than the limit of 1,000,000 tags".into(),
                ));
            }
            idle_pages = if tags.len() == known {
                idle_pages + 1
            } else {
                0
            };
            (url, is_guess) = match (next_link(&answer)?, last_of_full_page) {
                (Some(next), _) => (next, false),
                (None, Some(last)) if idle_pages == 0 => {
                    (with_query(&first, [("last".to_owned(), last)]), true)
                }
                _ => break,
            };
        }
        Ok(tags)
    }
}

fn listed(answer: &Answer) -> Result<Vec<String>, LookupError> {
    match serde_json::from_slice(&answer.body) {
        Ok(Page {
            tags: Some(tags), ..
        }) => Ok(tags),
        Ok(Page { name: Some(_), .. }) => Ok(Vec::new()),
        _ => Err(LookupError::Unavailable(format!(
            "{} answered 200 with something that is not a tag list",
            answer.url.authority()
        ))),
    }
}

fn next_link(answer: &Answer) -> Result<Option<Url>, LookupError> {
    let mut links = answer
        .all("link")
        .flat_map(|header| header.split('<').skip(1))
        .filter_map(|link| link.split_once('>'));
    let Some((target, _)) = links.find(|(_, parameters)| is_next(parameters)) else {
        let is_garbled = answer
            .all("link")
            .any(|header| header.contains("next") && !header.contains('>'));
        return if is_garbled {
            Err(LookupError::Unavailable(
                "the link to the next page is malformed".into(),
            ))
        } else {
            Ok(None)
        };
    };
    let next = answer
        .url
        .join(target.trim_end_matches(','))
        .ok()
        .filter(|next| may_go(&answer.url, next));
    let next = next.ok_or_else(|| {
        LookupError::Unavailable("the link to the next page cannot be followed".into())
    })?;
    // Artifactory drops the virtual repository from the path, and GHCR's `n=0` would mean no tags.
    let tail = next
        .path()
        .strip_prefix("/v2")
        .filter(|tail| next.path() != answer.url.path() && answer.url.path().ends_with(tail));
    let is_cut = tail.is_some() && next.origin() == answer.url.origin();
    if !is_cut
        && !next
            .query_pairs()
            .any(|pair| pair == ("n".into(), "0".into()))
    {
        return Ok(Some(next));
    }
    let cursor = next
        .query_pairs()
        .into_owned()
        .filter(|(name, _)| name != "n");
    Ok(Some(with_query(
        if is_cut { &answer.url } else { &next },
        cursor,
    )))
}

/// Whether a link's parameters have a `rel` that lists `next`.
fn is_next(parameters: &str) -> bool {
    let pairs = parameters
        .split(';')
        .filter_map(|parameter| parameter.split_once('='));
    let relations = pairs.filter(|(name, _)| name.trim().eq_ignore_ascii_case("rel"));
    relations
        .flat_map(|(_, value)| value.split(['"', '\'', ',', ' ', '\t']))
        .any(|word| word.eq_ignore_ascii_case("next"))
}

fn with_query(url: &Url, cursor: impl IntoIterator<Item = (String, String)>) -> Url {
    let mut url = url.clone();
    url.query_pairs_mut()
        .clear()
        .append_pair("n", &PAGE_SIZE.to_string())
        .extend_pairs(cursor);
    url
}
