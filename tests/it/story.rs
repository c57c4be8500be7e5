//! The main job on a real project's files: find the dead tag, publish floating tags, rewrite.

use crate::support::*;

const OWN: [&str; 2] = [
    "ghcr.io/stackitcloud/cloud-provider-stackit/cloud-controller-manager",
    "ghcr.io/stackitcloud/cloud-provider-stackit/stackit-csi-plugin",
];
/// Each line with its newest patch.
const LINES: [(&str, u32); 3] = [("v1.34", 11), ("v1.35", 6), ("v1.36", 3)];
const DEAD: [&str; 4] = [
    "deploy/cloud-controller-manager/deployment.yaml 28",
    "deploy/csi-plugin/controllerplugin.yaml 96",
    "deploy/csi-plugin/nodeplugin.yaml 56",
    "docs/deployment.md 84",
];
const THIRD_PARTY: [&str; 9] = [
    "registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.15.0",
    "registry.k8s.io/sig-storage/livenessprobe:v2.17.0",
    "registry.k8s.io/sig-storage/csi-attacher:v4.10.0",
    "registry.k8s.io/sig-storage/csi-provisioner:v5.3.0",
    "registry.k8s.io/sig-storage/csi-snapshotter:v8.3.0",
    "registry.k8s.io/sig-storage/csi-resizer:v1.14.0",
    "nginx",
    "nginx:1.14.2",
    "istio/tcp-echo-server:1.2",
];

fn seed(registry: &Registry) {
    THIRD_PARTY
        .iter()
        .for_each(|reference| registry.seed_reference(reference));
    for image in OWN {
        registry.seed(&format!("{image}-dev"), ["release-v1.34"]);
        for tag in LINES
            .iter()
            .flat_map(|(line, newest)| (0..=*newest).map(move |patch| format!("{line}.{patch}")))
        {
            registry.push(
                image,
                &tag,
                &Image::index(&format!("{image}:{tag}"), &["linux/amd64", "linux/arm64"]),
            );
        }
    }
}

fn errors(outcome: &Outcome) -> Vec<String> {
    let rows = outcome.rows("findings", "severity path line");
    let mut places: Vec<_> = rows
        .iter()
        .filter_map(|row| row.strip_prefix("error "))
        .map(str::to_owned)
        .collect();
    places.dedup();
    places
}

fn assert_skopeo_sees_the_releases(project: &Project, registry: &Registry) {
    let Some(skopeo) = tool("skopeo") else { return };
    let raw = |image: &str, tag: &str| {
        let reference = format!(
            "docker://{}:{tag}",
            image.replace("ghcr.io", registry.host())
        );
        let output = project
            .command(&skopeo)
            .args(["inspect", "--raw", "--tls-verify=false", &reference])
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        output.stdout
    };
    for image in OWN {
        for (line, newest) in LINES {
            assert_eq!(raw(image, line), raw(image, &format!("{line}.{newest}")));
        }
    }
}

fn assert_only_the_dead_lines_changed(project: &Project, line: &str) {
    let files = DEAD.map(|place| place.split(' ').next().unwrap());
    assert_eq!(
        project.git(&["status", "--porcelain"]),
        files.map(|file| format!(" M {file}")).join("\n")
    );
    assert_eq!(
        project.git(&["diff", "--numstat"]),
        files.map(|file| format!("1\t1\t{file}")).join("\n")
    );
    for file in files {
        let before = project
            .command("git")
            .args(["show", &format!("HEAD:{file}")])
            .output()
            .unwrap()
            .stdout;
        assert_eq!(
            project.read(file),
            String::from_utf8(before)
                .unwrap()
                .replace(":release-v1.34", &format!(":{line}"))
        );
    }
}

#[test]
#[ignore = "needs the third-party data in ../shared"]
fn stackit_is_mended_on_every_branch() {
    let folder = shared("real/stackit");
    on_both(|registry| {
        seed(registry);
        let project = Project::copy_of(&folder);
        let run = |args: &str| project.tagbuoy(args).against(registry).json();
        assert_eq!(errors(&run("check").exits(1)), DEAD, "with no config");

        project
            .write("tagbuoy.toml", format!("images = {OWN:?}\n"))
            .commit("Name our images");
        project.branches(&["release-v1.34", "release-v1.35", "release-v1.36"]);
        assert_eq!(errors(&run("check").exits(1).says("-dev")), DEAD);
        run("rewrite").exits(1).says("publish");
        assert_eq!(
            run("publish --dry-run").exits(0).rows("tags", "applied"),
            ["false"; 6]
        );
        assert_eq!(
            (
                project.git(&["status", "--porcelain"]).as_str(),
                registry.count("PUT", "")
            ),
            ("", 0)
        );

        let mut published = run("publish")
            .exits(0)
            .rows("tags", "repository tag release applied");
        published.sort();
        let expected = OWN.map(|image| {
            LINES.map(|(line, newest)| format!("{image} {line} {line}.{newest} true"))
        });
        assert_eq!(published, expected.concat());
        assert_skopeo_sees_the_releases(&project, registry);

        for (branch, line) in [
            ("main", "v1.36"),
            ("release-v1.34", "v1.34"),
            ("release-v1.35", "v1.35"),
            ("release-v1.36", "v1.36"),
        ] {
            project.checkout(branch);
            assert_eq!(
                run("rewrite").exits(0).rows("edits", "path line"),
                DEAD,
                "{branch}"
            );
            assert_only_the_dead_lines_changed(&project, line);
            run("check").exits(0);
            assert!(run("rewrite").exits(0).array("edits").is_empty());
            assert_only_the_dead_lines_changed(&project, line);
            project.commit("Follow the line");
        }
        assert_eq!(
            run("publish").exits(0).rows("tags", "state applied"),
            ["current false"; 6]
        );
        assert_eq!(registry.count("PUT", ""), 6);
    });
}
