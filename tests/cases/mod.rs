//! Small projects with the references that they hold, shared by unit and integration tests.
//!
//! `=== title` opens a project and `>>> path` a file in it. Each ` <== note` ending a line is
//! expected on that line: a reference's text, `unresolved`, `invalid`, or a finding's `[rule]`.
//! A reference that needs no registry has the reason after it, as in `web:dev (Built)`.

/// The own images of every case.
pub const OWN: [&str; 2] = ["ghcr.io/acme/api", "acme/hub"];

pub struct Case {
    pub title: &'static str,
    pub files: Vec<(&'static str, String)>,
    /// `path:line note`, sorted.
    pub expected: Vec<String>,
}

/// The cases in `table`. `=DIGEST=` stands for a well-formed digest.
pub fn parse(table: &'static str) -> Vec<Case> {
    let digest = format!("sha256:{}", "0123456789abcdef".repeat(4));
    let mut cases: Vec<Case> = Vec::new();
    for line in table.lines() {
        if let Some(title) = line.strip_prefix("=== ") {
            cases.push(Case {
                title,
                files: Vec::new(),
                expected: Vec::new(),
            });
            continue;
        }
        let case = cases.last_mut().expect("a table starts with a title");
        if let Some(path) = line.strip_prefix(">>> ") {
            case.files.push((path, String::new()));
            continue;
        }
        let (path, text) = case.files.last_mut().expect("a case starts with a file");
        let line = line.replace("=DIGEST=", &digest);
        let mut parts = line.split(" <== ").map(str::trim_end);
        text.extend([parts.next().unwrap_or_default(), "\n"]);
        case.expected
            .extend(parts.map(|note| format!("{path}:{} {note}", text.lines().count())));
    }
    cases.iter_mut().for_each(|case| case.expected.sort());
    cases
}

pub const YAML: &str = include_str!("yaml.txt");
pub const VALUES: &str = include_str!("values.txt");
/// Charts that `helm template` renders as they stand.
pub const CHARTS: &str = include_str!("charts.txt");
/// Charts whose images Helm alone would not show.
pub const PARTIAL_CHARTS: &str = include_str!("partial-charts.txt");
pub const KUSTOMIZE: &str = include_str!("kustomize.txt");
pub const BUILDS: &str = include_str!("builds.txt");
/// Deploy and build forms beside Kubernetes, each with its look-alikes.
pub const FORMS: &str = include_str!("forms.txt");
pub const HCL: &str = include_str!("hcl.txt");
/// The scopes of variables, and what Compose services inherit.
pub const VARIABLES: &str = include_str!("variables.txt");
pub const DOCS: &str = include_str!("docs.txt");

pub fn all() -> impl Iterator<Item = Case> {
    [
        YAML,
        VALUES,
        CHARTS,
        PARTIAL_CHARTS,
        KUSTOMIZE,
        BUILDS,
        FORMS,
        HCL,
        VARIABLES,
        DOCS,
    ]
    .into_iter()
    .flat_map(parse)
}
