//! A real project whose four branches all name a tag that was never pushed.

use super::*;

const PREFIX: &str = "ghcr.io/stackitcloud/cloud-provider-stackit";
const PLACES: [&str; 4] = [
    "deploy/cloud-controller-manager/deployment.yaml",
    "deploy/csi-plugin/controllerplugin.yaml",
    "deploy/csi-plugin/nodeplugin.yaml",
    "docs/deployment.md",
];

#[test]
#[ignore = "needs the third-party data in ../shared"]
fn one_release_makes_six_tags_and_four_pull_requests() {
    let folder = shared("real/stackit");
    let Some(registry) = distribution() else {
        return;
    };
    let images =
        ["cloud-controller-manager", "stackit-csi-plugin"].map(|name| format!("{PREFIX}/{name}"));
    let newest = [("v1.34", 11), ("v1.35", 6), ("v1.36", 3)];
    let project = Project::copy_of(&folder);
    project.write("tagbuoy.toml", format!("images = {images:?}"));
    project.branches(&["release-v1.34", "release-v1.35", "release-v1.36"]);
    for (image, (line, last)) in images
        .iter()
        .flat_map(|image| newest.map(|line| (image, line)))
    {
        registry.seed(image, (0..=last).map(|patch| format!("{line}.{patch}")));
    }
    for image in project
        .tagbuoy("list")
        .json()
        .exits(0)
        .rows("references", "image")
    {
        if !image.starts_with(PREFIX) && image != "null" {
            registry.seed_reference(&image);
        }
    }
    let scene = Scene {
        registry,
        github: GitHub::hosting(&project),
        project,
    };

    assert_eq!(
        scene.propose(),
        [
            "main created",
            "release-v1.34 created",
            "release-v1.35 created",
            "release-v1.36 created"
        ]
    );
    for (image, (line, last)) in images
        .iter()
        .flat_map(|image| newest.map(|line| (image, line)))
    {
        assert_floats(&scene.registry, image, line, &format!("{line}.{last}"));
    }
    let pulls = scene.github.pulls();
    for pull in &pulls {
        let tag = pull.base.strip_prefix("release-").unwrap_or("v1.36");
        let changed = scene
            .github
            .git(&["diff", "--numstat", &pull.base, &pull.head]);
        assert_eq!(
            changed.lines().collect::<Vec<_>>(),
            PLACES.map(|path| format!("1\t1\t{path}"))
        );
        for path in PLACES {
            let expected = scene
                .github
                .file(&pull.base, path)
                .replace(":release-v1.34", &format!(":{tag}"));
            assert_eq!(scene.github.file(&pull.head, path), expected);
        }
    }
    assert_eq!(scene.writes(), (6, 4, 4));

    scene.propose();
    assert_eq!(scene.writes(), (6, 4, 4));

    let shown = scene.tagbuoy("check --all-branches").run().exits(1).stdout;
    assert!(shown.lines().count() <= 80, "{shown}");
    pulls.iter().for_each(|pull| scene.github.merge(pull));
    scene.project.git(&["fetch", "-q"]);
    scene.tagbuoy("check --all-branches").run().exits(0);
    scene.tagbuoy("audit").run().exits(0);
}
