//! What moves with the images, and what has the same number and stays.

use super::*;

const GUIDE: &str = "\
kubectl apply -f https://github.com/acme/app/releases/download/vOLD/app_OLD.yaml
kubectl apply -f https://raw.githubusercontent.com/acme/app/vOLD/deploy.yaml
kubectl apply -f https://raw.githubusercontent.com/acme/app/release-1.2/releases/app-OLD.yaml
kubectl apply -k github.com/acme/app/config?ref=vOLD
git clone --branch vOLD https://github.com/acme/app.git
helm install app acme/app --version OLD

kubectl apply -f https://github.com/other/tool/releases/download/v1.2.1/tool.yaml
git clone --branch v1.2.1 https://github.com/acme/app-tools.git
helm install db other/db --version 1.2.1
See https://github.com/acme/app/releases/tag/v1.2.1 and https://github.com/acme/app/blob/v1.2.1/main.go#L7.
Since v1.2.1 it is faster.

| app | Kubernetes |
|---|---|
| v1.2.1 | 1.33 |
| v1.1.0 | 1.32 |
";

const OBJECTS: &str = "\
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/name: controller
    app.kubernetes.io/version: \"OLD\"
    helm.sh/chart: app-OLD
spec: {template: {spec: {containers: [{image: \"APP:vOLD\"}]}}}
---
kind: Service
metadata:
  labels:
    app.kubernetes.io/name: app-webhook
    app.kubernetes.io/version: vOLD
---
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/name: app-cache
    app.kubernetes.io/version: 1.2.1
    helm.sh/chart: cache-1.2.1
spec: {template: {spec: {containers: [{image: \"quay.io/other/cache:1.2.1\"}]}}}
";

#[test]
fn links_commands_and_labels_follow_both_a_prepared_and_a_pushed_release() {
    for args in ["--to v1.2.2", ""] {
        assert_moves(&[("README.md", GUIDE), ("objects.yaml", OBJECTS)], "", args);
    }
}

#[test]
fn a_manifest_on_the_branch_of_another_line_stays() {
    let link = "https://raw.githubusercontent.com/acme/app/release-1.2/releases/app-1.2.1.yaml\n";
    let scene = Scene::new(&[("a.yaml", &images(&["v1.2.1"])), ("README.md", link)]);
    scene.rewrite("--to v1.3.0");
    assert_eq!(scene.changed(), ["a.yaml"]);
}

#[test]
fn a_chart_and_its_pins_move_if_they_had_the_old_version() {
    let mut files = chart(
        "name: app\nversion: OLD\nappVersion: vOLD\ndependencies:\n- name: db\n  version: 1.2.1\n",
    )
    .to_vec();
    files.extend([
        (
            "chart/Chart.lock",
            "dependencies:\n- name: db\n  version: 1.2.1\n",
        ),
        (
            "flux.yaml",
            "spec:\n  chart:\n    spec:\n      chart: app\n      version: OLD\n",
        ),
        (
            "other/Chart.yaml",
            "name: db\nversion: 1.2.1\nappVersion: 1.2.1\n",
        ),
    ]);
    assert_moves(&files, "", "--to v1.2.2").never_says("may need a bump");

    let own_numbers = chart("name: app\nversion: 0.7.0\nappVersion: vOLD\n");
    assert_moves(&own_numbers, "", "--to v1.2.2")
        .says("keeps its version 0.7.0, which may need a bump");
}

#[test]
fn app_version_moves_beside_a_plain_manifest() {
    let scene = Scene::new(&chart("name: app\nversion: 0.7.0\nappVersion: v1.2.0\n"));
    scene.write("a.yaml", &images(&["v1.2.1"]));
    assert_eq!(
        scene.run("rewrite --check").exits(1).rules(),
        ["pending-edit"]
    );
    scene.rewrite("");
    assert!(
        scene
            .read("chart/Chart.yaml")
            .ends_with("appVersion: v1.2.1\n")
    );
    assert_eq!(scene.read("chart/values.yaml"), VALUES);
}

#[test]
fn under_the_floating_style_app_version_moves_only_if_missing_or_on_another_line() {
    for (before, after) in [
        ("v1.2.0", "v1.2.0"),
        ("v1.1.0", "v1.2.1"),
        ("v1.0.9", "v1.2.1"),
    ] {
        let metadata = |version: &str| format!("name: app\nappVersion: {version}\n");
        let scene = Scene::new(&chart(&metadata(before))).config("");
        scene.rewrite("");
        assert_eq!(scene.read("chart/Chart.yaml"), metadata(after));
    }
}

#[test]
fn listed_files_and_marked_lines_move_and_the_rest_is_reported() {
    let files = [
        (
            "Makefile",
            "VERSION ?= vOLD\nIMG = APP:vOLD\nGO = 11.2.1 1.2.10\nTOOL = quay.io/other/tool:v1.2.1\n",
        ),
        (
            "version.go",
            "const A = \"OLD\" // tagbuoy: version\nconst B = \"1.2.1\"\n",
        ),
        ("go.mod", "require example.com/x v1.2.1\n"),
        ("package-lock.json", "{\"version\": \"1.2.1\"}\n"),
        (
            "index.yaml",
            "apiVersion: v1\nentries:\n  app:\n  - version: 1.2.1\n",
        ),
        (
            "docs/a.md",
            "Install OLD.\nAdded in 1.2.1.\n\n| v1.2.1 | APP:v1.2.1 |\n| v1.2.0 | APP:v1.2.0 |\n",
        ),
    ];
    let config =
        "version-files = [\"Makefile\", \"go.mod\", \"*.json\", \"index.yaml\", \"docs/\"]";
    let left = assert_moves(&files, config, "--to v1.2.2").rows("left", "path line reason");
    let unlisted =
        |row: &String| row.starts_with("version.go 2") && row.contains("`version-files`");
    assert!(left.iter().any(unlisted), "{left:?}");
}

#[test]
fn a_kept_development_tag_is_no_old_version() {
    let metadata = "name: app\nversion: 0.1.0\nappVersion: canary\n";
    let files = [
        ("chart/Chart.yaml", metadata),
        ("chart/values.yaml", "image: {repository: APP, tag: vOLD}\n"),
    ];
    assert_moves(&files, "keep-tags = [\"canary\"]", "--to v1.2.2");
}

#[test]
fn release_commits_what_follows_the_images() {
    let link =
        |version: &str| format!("https://github.com/acme/app/releases/download/{version}/a.yaml");
    let scene = Scene::new(&[
        ("a.yaml", &images(&["v1.2.0"])),
        ("README.md", &link("v1.2.0")),
    ]);
    scene.project.git(&["remote", "remove", "origin"]);
    scene.run("release").exits(0);
    assert_eq!(
        scene.project.git(&["show", "tagbuoy/main:README.md"]),
        link("v1.2.1")
    );
}

#[test]
fn values_for_a_charts_tests_do_not_hold_app_version_back() {
    let mut files = chart("name: app\nappVersion: vOLD\n").to_vec();
    files.push((
        "chart/ci/local-values.yaml",
        "image: {repository: ko.local/app}\n",
    ));
    assert_moves(&files, "", "--to v1.2.2");
}

#[test]
fn dependencies_stay_even_in_a_listed_file() {
    let files = [
        (
            "package.json",
            "{\n\"version\": \"OLD\",\n\"dependencies\": {\"ms\": \"^1.2.1\", \"a\": \"1.2.1\"}\n}\n",
        ),
        (
            "Cargo.toml",
            "version = \"OLD\"\nbytes = \"1.2.1\"\nx = { version = \"1.2.1\" }\napp = \"OLD\"\n",
        ),
        (
            "Makefile",
            "HELM_CHART_VERSION = OLD\nKUSTOMIZE_VERSION ?= v1.2.1\na:\n\tpip install foo==1.2.1 app==OLD\n",
        ),
        (
            "version.go",
            "// Deprecated: since v1.2.1\nconst V = \"OLD\"\n",
        ),
    ];
    assert_moves(&files, "version-files = [\"*\"]", "--to v1.2.2");
}

#[test]
fn a_download_moves_with_its_folder_and_stays_with_its_checksum() {
    let url = "https://github.com/acme/app/releases/download/v1.2.1/a.tgz";
    let hash = "0".repeat(64);
    let files = [
        (
            "a.md",
            "curl -L https://github.com/acme/app/archive/vOLD.tar.gz | tar xz\ncd app-OLD\n",
        ),
        (
            "Dockerfile",
            &format!("ADD --checksum=sha256:{hash} {url} /\n"),
        ),
        ("krew.yaml", &format!("uri: {url}\nsha256: {hash}\n")),
    ];
    assert_moves(&files, "", "--to v1.2.2");
}

#[test]
fn a_version_that_yaml_would_read_as_a_number_is_quoted() {
    let scene = Scene::new(&chart("name: app\nversion: 0.1.0\nappVersion: 1.9\n"))
        .config("releases = \"{major}.{minor}\"");
    scene.write("a.yaml", "release: 1.9 # tagbuoy: version\n");
    scene.rewrite("--to 1.10");
    assert!(
        scene
            .read("chart/Chart.yaml")
            .ends_with("appVersion: \"1.10\"\n")
    );
    assert!(scene.read("a.yaml").starts_with("release: \"1.10\" #"));
}

#[test]
fn nothing_follows_an_image_that_is_held_back() {
    let scene = Scene::new(&chart("name: app\nversion: 1.2.1\nappVersion: v1.2.1\n"));
    scene.write(
        "chart/templates/side.yaml",
        "image: quay.io/other/side:{{ .Chart.AppVersion }}\n",
    );
    scene.run("rewrite --to v1.2.2").exits(1);
    assert_eq!(scene.changed(), NONE);
}

#[test]
fn a_strangers_chart_with_our_name_and_version_stays() {
    let guide = "\
helm repo add ours https://acme.github.io/charts
helm repo add theirs https://charts.other.org
helm install a ours/app --version OLD
helm install a theirs/app --version 1.2.1
helm install a app --repo https://charts.other.org --version 1.2.1
helm install a oci://ghcr.io/acme/charts/app --version OLD
helm install a oci://ghcr.io/other/charts/app --version 1.2.1
helm install a oci://gcr.io/staging-images/charts/app --version OLD
";
    let sources = "\
- {chart: app, repoURL: 'https://charts.acme.dev', targetRevision: OLD}
- {chart: app, repoURL: 'https://charts.other.org', targetRevision: 1.2.1}
- {name: app, repository: 'file://../app', version: OLD}
- {name: app, repository: 'http://charts.tools.svc:8080', version: OLD}
- {name: app, repository: 'https://charts.other.org', version: 1.2.1}
";
    assert_moves(
        &[("README.md", guide), ("sources.yaml", sources)],
        "",
        "--to v1.2.2",
    );
}

#[test]
fn the_label_of_an_object_whose_image_is_ignored_stays() {
    let held = "\
kind: Pod
metadata:
  labels:
    app.kubernetes.io/name: app
    app.kubernetes.io/version: 1.2.1
spec:
  containers:
  - image: APP:v1.2.1 # tagbuoy: ignore
";
    assert_moves(&[("held.yaml", held)], "", "--to v1.2.2");
}

#[test]
fn dependencies_stay_in_the_build_files_of_any_language() {
    let pom = "<project>\n<version>OLD</version>\n<json.version>1.2.1</json.version>\n\
               <dependency>\n<artifactId>x</artifactId>\n<version>1.2.1</version>\n</dependency>\n\
<docker.image.version>OLD</docker.image.version>\n<dependency>\n<artifactId>app</artifactId>\n<version>OLD</version>\n</dependency>\n</project>\n";
    let files = [
        ("pom.xml", pom),
        (
            "build.gradle",
            "version = 'OLD'\nimplementation 'org.x:y:1.2.1'\n",
        ),
        (
            "a.csproj",
            "<Version>OLD</Version>\n<PackageReference Include=\"Log\" Version=\"1.2.1\" />\n",
        ),
        (
            "Cargo.toml",
            "[package]\nversion = \"OLD\"\n[dependencies.bar]\nversion = \"1.2.1\"\n[dependencies.core]\nversion = \"OLD\"\npath = \"core\"\n",
        ),
        (
            "Makefile",
            "CLI_VERSION = vOLD\nGEN_VERSION = v1.2.1\ngen:\n\tgo install example.org/gen@$(GEN_VERSION)\n",
        ),
    ];
    let names = files.map(|(path, _)| path);
    assert_moves(&files, &format!("version-files = {names:?}"), "--to v1.2.2");
}

#[test]
fn what_names_a_thing_that_moves_goes_along() {
    let guide = "\
cosign verify APP:vOLD --certificate-identity https://github.com/acme/app/.github/workflows/r.yml@refs/tags/vOLD
helm pull acme/app --version OLD
helm install app ./app-OLD.tgz
wget https://github.com/acme/app/archive/refs/tags/vOLD.tar.gz
tar xzf vOLD.tar.gz
tar xzf other-1.2.1.tar.gz
";
    let objects = "\
metadata:
  labels:
    app.kubernetes.io/version: vOLD
image: APP:vOLD
---
matchExpressions:
- key: app.kubernetes.io/version
  operator: In
  values: [vOLD]
- key: kernel
  operator: In
  values: [v1.2.1]
";
    let job = "\
artifact {
  source = \"https://github.com/acme/app/releases/download/v1.2.1/plugins.tgz\"
  options {
    checksum = \"sha256:HASH\"
  }
}
"
    .replace("HASH", &"a".repeat(64));
    assert_moves(
        &[("README.md", guide), ("a.yaml", objects), ("a.nomad", &job)],
        "",
        "--to v1.2.2",
    );
}

#[test]
fn without_to_a_chart_in_a_registry_is_pinned_only_to_a_version_that_is_pushed() {
    let command = |version: &str| {
        format!(
            "```sh\nhelm install a oci://ghcr.io/acme/charts/app --version {version}\ntar xf app-{version}.tgz\n```\n"
        )
    };
    for newest in ["1.2.0", "1.2.1"] {
        let scene = Scene::new(&[
            ("a.yaml", &images(&["v1.2.0"])),
            ("README.md", &command("1.2.0")),
        ]);
        scene.registry.seed("ghcr.io/acme/charts/app", [newest]);
        scene.rewrite("");
        assert_eq!(scene.read("README.md"), command(newest));
    }
}

#[test]
fn a_marker_overrules_any_guess_about_its_file_or_its_words() {
    let files = [
        ("leader-lock.yaml", "version: OLD # tagbuoy: version\n"),
        ("a.lock", "version = \"OLD\" # tagbuoy: version\n"),
        ("test/a.go", "// since OLD // tagbuoy: version\n"),
    ];
    assert_moves(&files, "", "--to v1.2.2");
}

#[test]
fn an_ignore_comment_overrules_version_files() {
    let text = "A = OLD\nB = 1.2.1 # tagbuoy: ignore\nIMAGE = APP:v1.2.1 # tagbuoy: ignore\n";
    assert_moves(
        &[("Makefile", text)],
        "version-files = [\"Makefile\"]",
        "--to v1.2.2",
    );
}

#[test]
fn a_dependency_is_not_ours_for_some_letters_in_its_url() {
    let dependencies = "name: stack\ndependencies:\n\
                        - name: app\n  version: 1.2.1\n  repository: https://charts.snappy.io\n\
                        - name: app\n  version: OLD\n  repository: https://charts.app.io\n";
    assert_moves(&[("stack/Chart.yaml", dependencies)], "", "--to v1.2.2");
}

#[test]
fn a_key_that_names_a_file_does_not_mean_its_placeholders_or_its_own_builds() {
    let guide = "Use `APP:vX.Y.Z`, such as `APP:vOLD`.\n\n\
                 ```sh\ndocker build -t APP:dev .\ndocker run APP:dev\n```\n";
    let files = [
        ("docs/upgrade.md", guide),
        ("a.yaml.in", "image: APP:TAG\n"),
    ];
    assert_moves(&files, "live = [\"*\"]", "--to v1.2.2");
}

#[test]
fn a_list_of_releases_stays_however_it_is_marked_up() {
    for line in [
        "URL",
        "- URL",
        "[NUMBER]: URL",
        "<li><a href=\"URL\">a</a></li>",
        "    curl -O URL",
    ] {
        let line = line.replace(
            "URL",
            "https://github.com/acme/app/releases/download/NUMBER/a.yaml",
        );
        let list = ["v1.2.1", "v1.2.0"].map(|version| line.replace("NUMBER", version) + "\n");
        for config in ["", "live = [\"a.md\"]"] {
            assert_moves(
                &[("a.md", &format!("Releases:\n\n{}", list.concat()))],
                config,
                "--to v1.2.2",
            );
        }
    }
}

#[test]
fn a_marker_on_a_fence_means_the_projects_version_in_it() {
    let fence = "<!-- tagbuoy: version -->\n```sh\nHELM_VERSION=OLD\ndocker run quay.io/other/x:1.2.1\n```\n";
    let files = [("a.md", fence), ("images.lock.yaml", "image: APP:vOLD\n")];
    assert_moves(&files, "", "--to v1.2.2");
}
