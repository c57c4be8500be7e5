//! When an image that cannot be pulled is no error.

use super::*;

#[test]
fn the_place_and_the_name_decide() {
    for (path, image, expected) in [
        ("deploy/a.yaml", DEAD, "error"),
        ("examples/a.yaml", DEAD, "error"),
        ("docs/a.yaml", DEAD, "error"),
        ("overlays/test/a.yaml", DEAD, "error"),
        ("releases/v1.0/a.yaml", DEAD, "error"),
        ("test/e2e/a.yaml", DEAD, "warning"),
        ("testdata/v1.0/a.yaml", DEAD, "warning"),
        ("pkg/_testdata/a.yaml", "Not/A:Name", "warning"),
        ("design/a.yaml", DEAD, "warning"),
        ("a.yaml", "tool:v1", "warning"),
        ("a.yaml", "nginx:0.0.1", "error"),
        ("a.yaml", "local/tool:e2e", "warning"),
        ("a.yaml", "registry.redhat.io/rhel9/httpd:1", "warning"),
        ("samples/a.yaml", "gcr.io/my-repo/app:1.0", "warning"),
        ("samples/a.yaml", "repo2/app", "warning"),
        ("samples/a.yaml", "nginx:v1.2.3", "warning"),
        ("a.yaml", "nginx:v1.2.3", "error"),
        ("a.yaml", "ghcr.io/acme/app:v0.x.0", "warning"),
        ("test/a.yaml", "localhost:5000/x", "unchecked"),
        ("config/samples/a.yaml", "ko.local/x", "unchecked"),
        ("examples/a.yaml", "registry.ns.svc:5000/x", "unchecked"),
        ("docs/a.yaml", "registry.example.com/x", "unchecked"),
        ("a.yaml", "registry.example.com/x", "error"),
        ("examples/a.yaml", "registry.acme.internal/x", "error"),
        ("a.yaml.template", "app-IMG", "unchecked"),
        ("a.yaml", "<your-image>", "unchecked"),
    ] {
        assert_eq!(
            verdict(&[(path, &pod(image))]),
            expected,
            "{image} in {path}"
        );
    }
}

#[test]
fn a_lowered_finding_says_why_and_the_config_overrules_it_both_ways() {
    let files = [
        ("test/a.yaml", pod(DEAD)),
        ("test/b.yaml", pod("localhost:5000/x")),
        ("z.yaml", pod(DEAD)),
    ];
    let project = Project::with(&files.each_ref().map(|(path, text)| (*path, text.as_str())));
    check(&project, "").says("only a warning, since it is in a test");
    for config in ["strict = [\"test/\"]", "live = [\"test/\"]"] {
        project.write("tagbuoy.toml", format!("{config}\nlenient = [\"z.yaml\"]"));
        assert_eq!(
            check(&project, "").rows("findings", "severity"),
            ["error", "error", "warning"]
        );
    }
}

#[test]
fn an_app_version_that_packaging_replaces_is_no_error() {
    let template = pod("ghcr.io/acme/app:v{{ .Chart.AppVersion }}");
    for (version, expected) in [("0.0.1", "warning"), ("0.0.2", "error")] {
        let chart = format!("name: a\nappVersion: {version}\n");
        let files = [("Chart.yaml", &*chart), ("templates/a.yaml", &template)];
        assert_eq!(verdict(&files), expected, "{version}");
    }
}

#[test]
fn an_own_image_is_looked_up_on_any_host() {
    let files = [
        ("examples/a.yaml", &*pod("localhost:5000/x:v1")),
        ("tagbuoy.toml", "images = [\"localhost:5000/x\"]"),
    ];
    assert_eq!(verdict(&files), "error");
}

#[test]
fn what_the_project_builds_is_not_looked_up_unless_it_could_be_published() {
    for (script, image, expected) in [
        (
            "docker build -f x \\\n  -t tool:e2e .",
            "tool:e2e",
            "unchecked",
        ),
        (
            "kind load docker-image --name a acme/tool:e2e",
            "acme/tool:e2e",
            "unchecked",
        ),
        (
            "$(DOCKER) build --tag=localhost:5001/tool:$(TAG) .",
            "localhost:5001/tool:v1",
            "unchecked",
        ),
        (
            "docker build -t ghcr.io/acme/tool:e2e .",
            "ghcr.io/acme/tool:e2e",
            "error",
        ),
        (
            "docker build -t acme/tool:v1.0.0 .",
            "acme/tool:v1.0.0",
            "error",
        ),
        ("kind load docker-image nginx:0.0.1", "nginx:0.0.1", "error"),
    ] {
        assert_eq!(
            verdict(&[("hack/up.sh", script), ("a.yaml", &pod(image))]),
            expected,
            "{script}"
        );
    }
}

#[test]
fn a_stand_in_name_that_a_patch_elsewhere_replaces_is_not_looked_up() {
    let project = Project::with(&[
        ("config/manager/pod.yaml", &pod("controller:latest")),
        (
            "config/manager/kustomization.yaml",
            "resources: [pod.yaml]\n",
        ),
        (
            "config/default/kustomization.yaml",
            "resources: [../manager]\npatches: [{path: patch.yaml}]\n",
        ),
        ("config/default/patch.yaml", &pod(DEAD)),
    ]);
    assert_eq!(check(&project, "").rows("findings", "image"), [DEAD]);
}

#[test]
fn look_alikes_are_no_images_and_no_tag_is_invented() {
    for (text, expected) in [
        (
            "apiVersion: v1\nkind: Node\nstatus:\n  images:\n  - names: [ghcr.io/a/b:v1.0.0]\n",
            "",
        ),
        ("allowed:\n- image: ghcr.io/a/b\n- image: quay.io/c/d\n", ""),
        (
            "build_root:\n  image_stream_tag: {namespace: ci, name: golang, tag: \"1.22\"}\n",
            "",
        ),
        (
            "server:\n  image: ghcr.io/a/b\n  resources: {}\n",
            "unresolved",
        ),
        ("image:\n  repository: ghcr.io/a/b\n", "unresolved"),
        (
            "apiVersion: argoproj.io/v1alpha1\nkind: Application\nspec:\n  source:\n    helm:\n      values: |\n        image: ghcr.io/a/b\n",
            "unresolved",
        ),
    ] {
        assert_eq!(verdict(&[("prod.yaml", text)]), expected, "{text}");
    }
}

#[test]
fn a_slip_in_a_pod_is_invalid_and_a_policys_pattern_is_quiet() {
    for image in [
        "ghcr.io/a/b:v1.2.3*",
        "ghcr.io/a/b:v1.2.3}",
        "ghcr.io/a/b>v1",
        "ghcr.io/a/b:v1$",
        "ghcr.io/a/b:v1|",
    ] {
        let project = Project::with(&[("a.yaml", &pod(image))]);
        assert_eq!(
            check(&project, "").rules(),
            ["invalid-reference"],
            "{image}"
        );
    }
    let policy = "apiVersion: kyverno.io/v1\nkind: ClusterPolicy\nspec:\n  pattern:\n    containers:\n    - image: \"*:*\"\n    - image: \"!a/b | c/d\"\n";
    assert_eq!(verdict(&[("a.yaml", policy)]), "");
}

#[test]
fn the_image_of_a_published_action_is_live() {
    let action = "runs:\n  using: docker\n  image: docker://ghcr.io/acme/app:v9\n";
    assert_eq!(
        verdict(&[(".github/actions/x/action.yml", action)]),
        "warning"
    );
    let project = Project::with(&[
        ("action.yml", action),
        (
            "tagbuoy.toml",
            "images = [\"ghcr.io/acme/app\"]\nstyle = \"patch\"",
        ),
    ]);
    check(&project, "").exits(1);
    let registry = Registry::start();
    registry.seed("ghcr.io/acme/app", ["v9.1.0"]);
    project.tagbuoy("rewrite").against(&registry).run().exits(0);
    assert_eq!(project.read("action.yml"), action.replace("v9", "v9.1.0"));
}

fn daemon_set(name: &str, image: &str, more: &str) -> String {
    format!(
        "apiVersion: apps/v1\nkind: DaemonSet\nmetadata: {{name: {name}}}\nspec:\n  selector: {{}}\n  template:\n    spec:\n      \
         containers: [{{name: a, image: \"ghcr.io/a/{image}:v1\"}}]\n      {more}\n"
    )
}

#[test]
fn preflight_judges_by_evidence_too() {
    let config = "[preflight]\nprofiles = [\"own\"]\n[[preflight.nodes.own]]\nname = \"plain\"\n\
                  [[preflight.nodes.own]]\nname = \"gpu\"\ntaints = [\"gpu=yes:NoSchedule\"]\n";
    for (path, text, expected) in [
        ("a.yaml", daemon_set("ccm", "ccm", ""), &["error"][..]),
        (
            "testdata/a.yaml",
            daemon_set("ccm", "ccm", ""),
            &["warning"],
        ),
        (
            "a.yaml",
            daemon_set("external-grpc-cloud-provider", "grpc-cloud-provider", ""),
            &[],
        ),
        (
            "a.yaml",
            daemon_set(
                "a",
                "a",
                "nodeSelector: {kubernetes.io/hostname: <node-hostname>}",
            ),
            &[],
        ),
        (
            "a.yaml",
            daemon_set("disk", "csi-node-driver-registrar", ""),
            &["warning"],
        ),
        (
            "a.yaml",
            daemon_set(
                "disk",
                "csi-node-driver-registrar",
                "tolerations: [{operator: Exists}]",
            ),
            &[],
        ),
    ] {
        let project = Project::with(&[(path, &text), ("tagbuoy.toml", config)]);
        let mut severities = project
            .tagbuoy("preflight")
            .json()
            .rows("findings", "severity");
        severities.retain(|severity| severity != "note");
        assert_eq!(severities, expected, "{text}");
    }
}

#[test]
fn the_settings_that_a_kustomization_deploys_are_strict() {
    let settings = format!("app={DEAD}\n");
    assert_eq!(verdict(&[("params.env", &settings)]), "warning");
    let kustomization = "configMapGenerator: [{name: a, envs: [params.env]}]\n";
    assert_eq!(
        verdict(&[
            ("params.env", &settings),
            ("kustomization.yaml", kustomization)
        ]),
        "error"
    );
}

#[test]
fn what_a_quadlet_unit_builds_is_not_looked_up() {
    let files = [
        ("web.build", "[Build]\nImageTag=localhost/web:v1\n"),
        ("web.container", "[Container]\nImage=localhost/web:v1\n"),
    ];
    assert_eq!(verdict(&files), "unchecked");
}
