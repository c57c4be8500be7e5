//! Tag lists are read to their end, or not used.

use serde_json::json;

use super::*;

fn publish(registry: &Registry) -> Outcome {
    pod_with([APP])
        .tagbuoy(&format!("publish --image {APP} --line 1.2"))
        .against(registry)
        .json()
}

fn paged(link: Link) -> Registry {
    let registry = Registry::with(Behaviour {
        paging: Paging::pages_of(1, link),
        ..with_tokens()
    });
    registry.seed(APP, ["v1.2.2", "v1.2.3", "v1.2.4"]);
    registry
}

fn page(tags: &[String]) -> Response {
    Response::json(200, &json!({"name": "acme/app", "tags": tags}))
}

fn publish_logged_in(registry: &Registry) -> Outcome {
    pod_with([APP])
        .tagbuoy(&format!("publish --image {APP} --line 1.2"))
        .against(registry)
        .logged_in(registry)
        .json()
}

#[test]
fn every_form_of_link_is_followed() {
    for link in [
        Link::Last,
        Link::ZeroSize,
        Link::Cursor,
        Link::OpaqueLast,
        Link::WrongPath,
        Link::Unpaged,
    ] {
        let registry = paged(link);
        assert_eq!(
            publish_logged_in(&registry)
                .exits(0)
                .rows("tags", "release"),
            ["v1.2.4"],
            "{link:?}"
        );
        assert_eq!(registry.digest(APP, "v1.2"), registry.digest(APP, "v1.2.4"));
    }
}

#[test]
fn nothing_is_published_when_a_later_page_fails() {
    let answers = [
        Response::new(500).header("Retry-After", "600"),
        error(404, "NAME_UNKNOWN", "unknown"),
        error(405, "UNSUPPORTED", "unsupported"),
        error(403, "DENIED", "denied"),
        Response::new(200).body("text/html", "<html></html>"),
        Response::json(200, &json!({})),
        page(&[]).header("Link", "/v2/acme/app/tags/list?cursor=2; rel=next"),
    ];
    for answer in answers {
        let (registry, shown) = (paged(Link::Cursor), format!("{answer:?}"));
        registry.fail("GET", "cursor=", usize::MAX, answer);
        assert!(
            matches!(publish_logged_in(&registry).code, Some(1 | 3)),
            "{shown}"
        );
        assert_eq!(registry.count("PUT", ""), 0, "{shown}");
    }
}

#[test]
fn an_empty_page_an_n_of_zero_and_other_relations_do_not_end_the_list() {
    let registry = Registry::start();
    registry.seed(APP, ["v1.2.3", "v1.2.4"]);
    registry.intercept(|request, _| match request.param("step") {
        _ if !request.path.ends_with("/tags/list") => None,
        None => Some(page(&["v1.2.3".into()]).header(
            "Link",
            r#"<?step=0>; rel="prev"; title="not next", <?step=1>; rel=next"#,
        )),
        Some("1") => Some(page(&[]).header("Link", r#"<?step=2&n=0>; rel="next""#)),
        Some("2") => None,
        Some(_) => Some(page(&[])),
    });
    assert_eq!(
        publish(&registry).exits(0).rows("tags", "release"),
        ["v1.2.4"]
    );
}

#[test]
fn a_full_page_without_a_link_is_continued_with_last() {
    let registry = Registry::start();
    registry.seed(APP, ["v1.2.3", "v1.2.4"]);
    registry.intercept(|request, _| {
        let size = request
            .param("n")
            .filter(|_| request.param("last").is_none())?
            .parse()
            .ok()?;
        Some(page(
            &(1..size)
                .map(|n: usize| format!("build{n}"))
                .chain(["v1.2.3".into()])
                .collect::<Vec<_>>(),
        ))
    });
    assert_eq!(
        publish(&registry).exits(0).rows("tags", "release"),
        ["v1.2.4"]
    );
}

#[test]
fn a_paging_loop_is_refused() {
    for step in [0, 1] {
        let registry = Registry::start();
        registry.seed(APP, ["v1.2.3"]);
        registry.intercept(move |request, _| {
            let next = request
                .param("cursor")
                .map_or(0, |cursor| cursor.parse::<u32>().unwrap() + step);
            request.is("GET", "/tags/").then(|| {
                page(&["v1.2.3".into()]).header("Link", format!("<?cursor={next}>; rel=\"next\""))
            })
        });
        publish(&registry).exits(3).says("loop");
        assert!(registry.requests().len() < 30 && registry.count("PUT", "") == 0);
    }
}

#[test]
fn more_than_a_million_tags_are_refused() {
    let registry = Registry::start();
    let tags: String = (0..1_000_000).map(|n| format!("\"{n:07}\",")).collect();
    registry.fail(
        "GET",
        "/tags/",
        1,
        Response::new(200).body(
            "application/json",
            format!(r#"{{"tags":[{tags}"v1.2.3"]}}"#),
        ),
    );
    publish(&registry).exits(3).says("1,000,000");
}
