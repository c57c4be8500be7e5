//! What `release` stores in commits and pull requests, and reads back from a forge.

use serde_json::json;
use sha2::{Digest, Sha256};

use super::*;

fn sha256(text: &str) -> String {
    let bytes = Sha256::digest(text);
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Users' repositories hold these from earlier runs, so their spelling may never change.
#[test]
fn trailers_and_markers_are_as_documented() {
    let scene = Scene::new("");
    scene.propose();
    let pull = scene.github.open_pull("main");
    let show = |format: &str| scene.github.git(&["log", "-1", format, &pull.head]);
    let trailers = show("--format=Tagbuoy-Base: %P%nTagbuoy-Tree: %T");
    assert!(show("--format=%B").contains(&trailers), "{trailers}");

    let edit = format!("deploy/pod.yaml\0{CCM}:release-v2.4\0{CCM}:v2.5");
    let markers = format!(
        "<!-- tagbuoy:change sha256:{} -->\n<!-- tagbuoy:title sha256:{} -->\n",
        sha256(&edit),
        sha256(&pull.title)
    );
    assert!(pull.body.starts_with(&markers), "{}", pull.body);
}

#[test]
fn a_list_of_pull_requests_may_hold_nulls_but_no_other_shape() {
    let scene = Scene::new("");
    let listing = |list| {
        scene.github.heal();
        let reply = Response::json(200, &list);
        scene.github.fail("GET", "/pulls", usize::MAX, reply);
        scene.tagbuoy("release --pr").json()
    };
    listing(json!([{"number": "one"}]))
        .exits(3)
        .says("not the JSON");
    assert_eq!(scene.writes(), (0, 0, 0));

    let of_deleted_fork = json!({
        "number": 9, "state": "closed", "body": null, "labels": null,
        "head": {"ref": "other", "repo": null}, "base": {"ref": "main"},
    });
    listing(json!([null, of_deleted_fork])).exits(0);
    scene.assert_converged();
}
