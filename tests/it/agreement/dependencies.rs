//! Generated dependencies, against `helm dependency build` and `helm template`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Output;

use fastrand::Rng;

use super::{VERSIONS, images_in, pick, range, rng};
use crate::support::charts::{chart_of, file};
use crate::support::{Project, Registry, Response, Server, distribution, tool};

const CASES: usize = 40;
const NESTED: &str = "dependencies:\n  - {name: inner, version: 1.0.0, condition: inner.enabled}\n";

struct Bench {
    helm: PathBuf,
    project: Project,
    registry: Registry,
}

impl Bench {
    fn helm(&self, arguments: &str) -> Output {
        self.project
            .command(&self.helm)
            .args(arguments.split(' '))
            .output()
            .unwrap()
    }

    fn helm_succeeds(&self, arguments: &str) {
        let output = self.helm(arguments);
        assert!(output.status.success(), "helm {arguments}: {output:?}");
    }

    /// Adds these versions of `db` to both repositories. Each pulls a tag of its own, and holds a subchart.
    fn publish(&self, versions: &[&str]) {
        for version in versions {
            let tag = version.replace('+', "_");
            for (path, mut bytes) in chart_of("db", version, &format!("quay.io/vendor/db:{tag}")) {
                if path.ends_with("Chart.yaml") {
                    bytes.extend(NESTED.bytes());
                }
                self.project.write(path, bytes);
            }
            for (path, bytes) in chart_of("inner", "1.0.0", &format!("quay.io/vendor/inner:{tag}"))
            {
                self.project.write(format!("db/charts/{path}"), bytes);
            }
            self.helm_succeeds("package db -d site");
            self.helm_succeeds(&format!(
                "push --plain-http site/db-{version}.tgz oci://{}/charts",
                self.registry.host()
            ));
        }
        self.helm_succeeds("repo index site");
    }

    /// What a default installation pulls, or `None` if the dependencies cannot be had.
    fn by_helm(&self, case: &str) -> Option<BTreeSet<String>> {
        let output = self.helm(&format!("dependency build --plain-http {case}"));
        output.status.success().then(|| {
            let output = self.helm(&format!("template {case}"));
            assert!(output.status.success(), "{output:?}");
            images_in(&output.stdout)
        })
    }

    /// The registry has no image, so each that is pulled by default is an error.
    fn by_tagbuoy(&self, case: &str) -> Option<BTreeSet<String>> {
        let outcome = self
            .project
            .tagbuoy("check")
            .arg(case)
            .against(&self.registry)
            .json();
        let errors = outcome.rows("findings", "severity image").into_iter();
        let errors = errors.filter_map(|row| Some(row.strip_prefix("error ")?.to_owned()));
        errors
            .map(|image| image.starts_with("quay.io/").then_some(image))
            .collect()
    }
}

/// A `Chart.yaml` and its values.
fn parent(rng: &mut Rng, repositories: [&str; 2]) -> (String, String) {
    let mut chart = "apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies:\n".to_owned();
    let mut values = pick(
        rng,
        &[
            "",
            "tags: {extra: false}\n",
            "tags: {extra: false, base: true}\n",
        ],
    )
    .to_owned();
    // Helm keeps one archive of a chart for all its aliases, so they share their version.
    let (version, repository) = (
        if rng.bool() {
            range(rng)
        } else {
            pick(rng, VERSIONS).into()
        },
        pick(rng, &repositories),
    );
    for key in &["db", "replica"][rng.usize(..2)..] {
        chart +=
            &format!("  - name: db\n    version: \"{version}\"\n    repository: {repository}\n");
        if *key != "db" {
            chart += &format!("    alias: {key}\n");
        }
        chart += &pick(
            rng,
            &[
                "",
                "    condition: KEY.enabled\n",
                "    condition: KEY.absent,KEY.enabled\n",
            ],
        )
        .replace("KEY", key);
        chart += pick(
            rng,
            &["", "    tags: [extra]\n", "    tags: [extra, base]\n"],
        );
        let settings = [
            pick(rng, &["other: 1", "enabled: true", "enabled: false"]),
            pick(
                rng,
                &[
                    "more: 1",
                    "image: {tag: own}",
                    "image: {repository: fork/db}",
                ],
            ),
            pick(
                rng,
                &[
                    "inner: {}",
                    "inner: {enabled: false}",
                    "inner: {image: {tag: deep}}",
                ],
            ),
        ];
        values += &format!("{key}: {{{}}}\n", settings.join(", "));
    }
    (chart, values)
}

#[test]
fn fetched_dependencies_agree_with_helm() {
    let (Some(helm), Some(registry)) = (tool("helm"), distribution()) else {
        return;
    };
    let bench = Bench {
        helm,
        project: Project::without_git(),
        registry,
    };
    let site = bench.project.path("site");
    let server = Server::start(move |request| {
        std::fs::read(site.join(&request.path[1..])).map_or(Response::new(404), file)
    });
    let repositories = [
        &*server.url(),
        &format!("oci://{}/charts", bench.registry.host()),
    ];

    // A lock is written while only some versions are out, so that it differs from what its range picks later.
    let (early, late): (Vec<&str>, Vec<&str>) =
        VERSIONS.iter().partition(|version| version.ends_with(".0"));
    bench.publish(&early);
    bench.helm_succeeds(&format!("repo add vendor {}", server.url()));
    let (mut rng, mut cases) = (rng(), Vec::new());
    for number in 0..CASES {
        let (case, (chart, values)) = (format!("case{number}"), parent(&mut rng, repositories));
        bench
            .project
            .write(format!("{case}/Chart.yaml"), &chart)
            .write(format!("{case}/values.yaml"), &values);
        if rng.u8(..3) == 0 {
            bench.helm(&format!("dependency update --plain-http {case}"));
            let _ = std::fs::remove_dir_all(bench.project.path(format!("{case}/charts")));
        }
        cases.push((case, chart + &values));
    }
    bench.publish(&late);

    let mut installed = 0;
    for (case, source) in cases {
        // tagbuoy goes first, since helm fills `charts/`.
        let (ours, theirs) = (bench.by_tagbuoy(&case), bench.by_helm(&case));
        assert_eq!(ours, theirs, "{case}\n{source}");
        installed += usize::from(theirs.is_some_and(|images| !images.is_empty()));
    }
    assert!(installed >= CASES / 3, "only {installed} pull anything");
}
