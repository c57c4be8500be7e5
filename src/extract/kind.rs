//! What a file is, from its path.

use crate::source::path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Yaml,
    Json,
    /// YAML or JSON that another tool fills in first.
    Template,
    Dockerfile,
    Markdown,
    /// reStructuredText and AsciiDoc.
    Prose,
    /// Anything else: only own images are looked for.
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Deploy,
    Doc,
    /// Scripts, Makefiles, CI files and source code, where a tag may be a push target.
    Script,
}

/// Whose schema a YAML file follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Generic,
    Values,
    Compose,
    Workflow,
    GitLab,
    OtherCi,
}

#[derive(Clone, Copy, Debug)]
pub struct Kind {
    pub syntax: Syntax,
    pub role: Role,
    pub dialect: Dialect,
}

const CI_FOLDERS: [&str; 8] = [
    ".github",
    ".circleci",
    ".buildkite",
    ".woodpecker",
    ".tekton",
    ".semaphore",
    ".prow",
    ".azure-pipelines",
];
const CI_FILES: [&str; 18] = [
    ".travis",
    ".drone",
    ".woodpecker",
    ".cirrus",
    ".prow",
    "cloudbuild",
    "azure-pipelines",
    "bitbucket-pipelines",
    "appveyor",
    ".appveyor",
    ".goreleaser",
    "goreleaser",
    "taskfile",
    "skaffold",
    "buildspec",
    ".readthedocs",
    ".ko.",
    ".pre-commit",
];

impl Kind {
    pub fn of(path: &str) -> Self {
        let written = path::file_name(path);
        let path = path.to_ascii_lowercase();
        let name = path::file_name(&path);
        let syntax = if path == crate::STDIN {
            Syntax::Yaml
        } else {
            syntax_of(name)
        };
        // The capital tells `Dockerfile.go`, which builds Go, from the source file `dockerfile.go`.
        let is_capitalised = ["Dockerfile", "Containerfile"]
            .iter()
            .any(|word| written.starts_with(word));
        let is_variant = is_capitalised
            && matches!(syntax, Syntax::Text | Syntax::Template)
            && !name.ends_with("ignore")
            && (name.find('.').is_none() || name.contains("file."));
        let syntax = if is_variant {
            Syntax::Dockerfile
        } else {
            syntax
        };
        let dialect = if syntax == Syntax::Yaml {
            dialect_of(&path, name)
        } else {
            Dialect::Generic
        };
        let role = match (syntax, dialect) {
            (Syntax::Markdown | Syntax::Prose, _) => Role::Doc,
            (Syntax::Text, _) => text_role(name),
            (_, Dialect::Generic | Dialect::Values | Dialect::Compose) => Role::Deploy,
            _ => Role::Script,
        };
        Self {
            syntax,
            role,
            dialect,
        }
    }
}

fn syntax_of(name: &str) -> Syntax {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let wraps_data = [".yaml", ".yml", ".json"]
        .iter()
        .any(|inner| stem.ends_with(inner));
    let is_build_file = ["dockerfile", "containerfile"].iter().any(|word| {
        extension == *word
            || name
                .strip_prefix(word)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '_', '-']))
    });
    match extension {
        "yaml" | "yml" => Syntax::Yaml,
        "json" => Syntax::Json,
        "md" | "markdown" | "mdx" => Syntax::Markdown,
        "rst" | "adoc" | "asciidoc" => Syntax::Prose,
        "tpl" | "gotmpl" => Syntax::Template,
        "j2" | "jinja" | "jinja2" | "tmpl" | "template" | "in" | "erb" | "tftpl" if wraps_data => {
            Syntax::Template
        }
        "go" | "rs" | "py" | "js" | "ts" | "rb" | "java" | "sh" | "dockerignore" | "html" => {
            Syntax::Text
        }
        _ if is_build_file => Syntax::Dockerfile,
        "" if name == "kustomization" => Syntax::Yaml,
        _ => Syntax::Text,
    }
}

fn dialect_of(path: &str, name: &str) -> Dialect {
    let folders = path::parent(path);
    // Every CI folder is hidden, and this runs for every file.
    let has_dot = folders.contains('.');
    let in_folder = |folder: &str| has_dot && folders.split('/').any(|segment| segment == folder);
    let is_workflow =
        in_folder("workflows") && [".github", ".gitea", ".forgejo"].into_iter().any(in_folder);
    if is_workflow || matches!(name, "action.yml" | "action.yaml") {
        Dialect::Workflow
    } else if name.contains("gitlab-ci") || in_folder(".gitlab") || in_folder(".gitlab-ci") {
        Dialect::GitLab
    } else if name.contains("compose") {
        Dialect::Compose
    } else if CI_FOLDERS.into_iter().any(in_folder)
        || CI_FILES.iter().any(|start| name.starts_with(start))
    {
        Dialect::OtherCi
    } else if name.contains("values") {
        Dialect::Values
    } else {
        Dialect::Generic
    }
}

fn text_role(name: &str) -> Role {
    match name.rsplit_once('.').unwrap_or((name, "")) {
        ("cmakelists", _) => Role::Script,
        (_, "txt" | "html" | "htm" | "org")
        | ("readme" | "install" | "changelog" | "changes" | "news", "") => Role::Doc,
        _ => Role::Script,
    }
}
