//! The embedded registry's tag lists.

use serde_json::json;

use super::behaviour::{Link, Paging};
use super::{Request, Response, Store, error};

pub fn page(request: &Request, repository: &str, paging: Paging, store: &Store) -> Response {
    let tags = if paging.creation_order {
        store.tags_as_created(repository)
    } else {
        store.tags(repository)
    };
    if paging.link == Link::Unpaged {
        return Response::json(200, &json!({"name": repository, "tags": tags}));
    }
    let asked = request
        .param("n")
        .and_then(|size| size.parse::<usize>().ok());
    let most = paging.most.unwrap_or(usize::MAX);
    let offset = |cursor: &str| cursor.strip_prefix("at/")?.parse::<usize>().ok();
    let start = match (paging.link, request.param("cursor"), request.param("last")) {
        (_, Some(cursor), _) | (Link::OpaqueLast, _, Some(cursor)) => offset(cursor),
        (Link::Cursor, ..) | (_, _, None) => Some(0),
        (_, _, Some(last)) => Some(
            tags.iter()
                .position(|tag| tag == last)
                .map_or(tags.len(), |at| at + 1),
        ),
    };
    let Some(start) = start.filter(|_| !(paging.refuses_more && asked > Some(most))) else {
        return error(405, "UNSUPPORTED", "Invalid parameter");
    };
    let size = asked.or(paging.default).unwrap_or(usize::MAX).min(most);
    let listed: Vec<_> = tags.iter().skip(start).take(size).collect();
    let response = Response::json(
        200,
        &json!({"name": repository, "tags": (!listed.is_empty()).then_some(&listed)}),
    );
    let (path, end) = (&request.path, start + listed.len());
    let Some(last) = listed.last().filter(|_| end < tags.len()) else {
        return response;
    };
    let next = match paging.link {
        Link::Last | Link::Unpaged => format!("{path}?last={last}&n={size}"),
        Link::ZeroSize => format!("{path}?last={last}&n={}", asked.unwrap_or(0)),
        Link::Cursor => format!("{path}?cursor=at%2F{end}"),
        Link::OpaqueLast => format!(
            "http://{}{path}?last=at%2F{end}",
            request.header("host").unwrap_or_default()
        ),
        Link::WrongPath => {
            format!(
                "/v2/{}/tags/list?last={last}&n={size}",
                repository.split_once('/').map_or("", |(_, rest)| rest)
            )
        }
    };
    response.header(
        "Link",
        format!(
            r#"<{next}>; rel="next"{}"#,
            if paging.link == Link::WrongPath {
                ","
            } else {
                ""
            }
        ),
    )
}
