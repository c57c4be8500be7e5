//! What a file is, from its path.

use std::borrow::Cow;

use super::heuristics::content;
use crate::source::TreePath;

/// Which extractor reads a file.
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
    /// A shell script or a Makefile.
    Shell,
    /// `NAME=value` on each line.
    Env,
    /// A Quadlet or systemd unit.
    Unit,
    /// Terraform, Nomad and Bake.
    Hcl,
    /// A reference on each line.
    List,
    /// Anything else: only own images are looked for.
    Text,
}

/// What a file is for, which decides how much its references weigh.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Manifests, charts, Compose files and Dockerfiles: what they name is pulled.
    Deploy,
    Doc,
    /// Scripts, Makefiles, CI files and source code, where a tag may be a push target.
    Script,
}

/// Whose schema a YAML file follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Generic,
    /// A Helm values file.
    Values,
    Compose,
    /// GitHub Actions, and the forges that copy it.
    Workflow,
    GitLab,
    CloudBuild,
    Ko,
    DevContainer,
    OtherCi,
}

/// What a file's path says about it.
///
/// It is known before the file is read, so a caller can skip files by it. The content may still
/// say more: a Compose file under another name, or a chart's template, has the kind of plain YAML.
#[derive(Clone, Copy, Debug)]
pub struct Kind {
    pub syntax: Syntax,
    pub role: Role,
    /// `Generic` unless the syntax is YAML.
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
/// How the names of CI and build tools' files start.
const CI_FILES: [&str; 16] = [
    ".travis",
    ".drone",
    ".woodpecker",
    ".cirrus",
    ".prow",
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
    ".pre-commit",
];

const SCRIPT_NAMES: [&str; 5] = [
    "makefile",
    "gnumakefile",
    "justfile",
    "procfile",
    "earthfile",
];

/// What is certainly neither a deploy file nor a script, so that its content need not be asked.
#[rustfmt::skip]
const SOURCE_EXTENSIONS: [&str; 34] = [
    "go", "rs", "py", "js", "jsx", "ts", "tsx", "rb", "java", "kt", "c", "h", "cc", "cpp", "cs", "php", "lua",
    "proto", "css", "scss", "html", "svg", "png", "jpg", "jpeg", "gif", "ico", "pdf", "woff2", "po", "sum",
    "lock", "dockerignore", "patch",
];

impl Syntax {
    /// Whether the name alone says that the file is to be read, so that failing to is a finding.
    pub fn is_owed_a_verdict(self) -> bool {
        !matches!(
            self,
            Self::Text | Self::Shell | Self::Env | Self::Unit | Self::List
        )
    }
}

impl Kind {
    /// Whether a file may name another project's image, going by its path.
    pub fn may_hold_references(path: &TreePath) -> bool {
        let name = lower_case(path.name());
        Self::of(path).syntax != Syntax::Text
            || !SOURCE_EXTENSIONS.contains(&stem_and_extension(&name).1)
    }

    /// The same as [`of`](Self::of), but where the name says nothing, the first lines may.
    pub fn of_content(path: &TreePath, text: &str) -> Self {
        let named = Self::of(path);
        let (syntax, role, dialect) = match named.syntax {
            Syntax::Text if Self::may_hold_references(path) => match content::syntax(text) {
                Some(Syntax::Shell) => (Syntax::Shell, Role::Script, Dialect::Generic),
                // Something fills it in first, by marks of its own.
                Some(_) if is_template(stem_and_extension(path.name()).1) => return named,
                Some(syntax) => (syntax, Role::Deploy, Dialect::Generic),
                None => return named,
            },
            Syntax::Yaml if named.dialect == Dialect::Generic && content::is_cloud_build(text) => {
                (Syntax::Yaml, Role::Script, Dialect::CloudBuild)
            }
            _ => return named,
        };
        Self {
            syntax,
            role,
            dialect,
        }
    }

    pub fn of(path: &TreePath) -> Self {
        let written_name = path.name();
        let name = lower_case(written_name);
        let mut syntax = syntax_of(&name);
        if path.is_stdin() {
            syntax = Syntax::Yaml;
        } else if !matches!(
            syntax,
            Syntax::Yaml | Syntax::Json | Syntax::Markdown | Syntax::Prose | Syntax::Shell
        ) && is_dockerfile_variant(written_name, &name)
        {
            syntax = Syntax::Dockerfile;
        }
        let dialect = match syntax {
            Syntax::Yaml => dialect_of(path, &name),
            Syntax::Json if name.ends_with("devcontainer.json") => Dialect::DevContainer,
            _ => Dialect::Generic,
        };
        let role = match syntax {
            Syntax::Markdown | Syntax::Prose => Role::Doc,
            Syntax::Text => text_role(&name),
            Syntax::Shell | Syntax::Env => Role::Script,
            Syntax::Hcl if name.contains("bake") => Role::Script,
            _ if name.ends_with("bake.json") => Role::Script,
            _ if is_published_action(path, &name) => Role::Deploy,
            _ if dialect.is_ci() => Role::Script,
            _ => Role::Deploy,
        };
        Self {
            syntax,
            role,
            dialect,
        }
    }
}

impl Dialect {
    fn is_ci(self) -> bool {
        matches!(
            self,
            Self::Workflow | Self::GitLab | Self::CloudBuild | Self::Ko | Self::OtherCi
        )
    }
}

/// Most names need no copy, and this runs for every file.
fn lower_case(name: &str) -> Cow<'_, str> {
    if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
        Cow::Owned(name.to_ascii_lowercase())
    } else {
        Cow::Borrowed(name)
    }
}

fn stem_and_extension(name: &str) -> (&str, &str) {
    name.rsplit_once('.').unwrap_or((name, ""))
}

fn is_template(extension: &str) -> bool {
    matches!(
        extension,
        "j2" | "jinja" | "jinja2" | "tmpl" | "template" | "in" | "erb" | "tftpl"
    )
}

fn syntax_of(name: &str) -> Syntax {
    let (stem, extension) = stem_and_extension(name);
    match extension {
        "yaml" | "yml" => Syntax::Yaml,
        "json" => Syntax::Json,
        "md" | "markdown" | "mdx" => Syntax::Markdown,
        "rst" | "adoc" | "asciidoc" => Syntax::Prose,
        "gotmpl" | "tpl" | "tmpl" if stem.ends_with(".md") => Syntax::Markdown,
        "tpl" | "gotmpl" => Syntax::Template,
        _ if is_template(extension) && is_data_file(stem) => Syntax::Template,
        "sh" | "bash" | "zsh" | "mk" | "just" => Syntax::Shell,
        "container" | "image" | "volume" | "service" => Syntax::Unit,
        _ if is_template(extension)
            && matches!(stem_and_extension(stem).1, "container" | "service") =>
        {
            Syntax::Unit
        }
        "tf" | "tfvars" | "tofu" | "nomad" | "hcl" if !name.ends_with(".lock.hcl") => Syntax::Hcl,
        _ if SOURCE_EXTENSIONS.contains(&extension) => Syntax::Text,
        "dockerfile" | "containerfile" => Syntax::Dockerfile,
        _ if starts_like_a_dockerfile(name) => Syntax::Dockerfile,
        "" if name.ends_with("dockerfile") || name.ends_with("containerfile") => Syntax::Dockerfile,
        "" if name == "kustomization" => Syntax::Yaml,
        _ if extension == "env" || name.starts_with(".env.") => Syntax::Env,
        _ if SCRIPT_NAMES.contains(&stem) => Syntax::Shell,
        _ => Syntax::Text,
    }
}

pub fn is_data_file(name: &str) -> bool {
    [".yaml", ".yml", ".json"]
        .iter()
        .any(|extension| name.ends_with(extension))
}

fn starts_like_a_dockerfile(name: &str) -> bool {
    ["dockerfile", "containerfile"]
        .iter()
        .filter_map(|word| name.strip_prefix(word))
        .any(|rest| rest.is_empty() || rest.starts_with(['.', '_', '-']))
}

/// The capital tells `Dockerfile.go`, which builds Go, from the source file `dockerfile.go`.
fn is_dockerfile_variant(written_name: &str, name: &str) -> bool {
    let is_capitalised =
        written_name.starts_with("Dockerfile") || written_name.starts_with("Containerfile");
    is_capitalised && !name.ends_with("ignore") && (!name.contains('.') || name.contains("file."))
}

fn dialect_of(path: &TreePath, name: &str) -> Dialect {
    // Every CI folder is hidden, so most paths need not be searched for each of them.
    let has_hidden_folder = path.folder_names().any(|folder| folder.starts_with('.'));
    let is_under = |folders: &[&str]| has_hidden_folder && is_under_any(path, folders);

    let is_workflow = is_under(&["workflows"]) && is_under(&[".github", ".gitea", ".forgejo"]);
    if is_workflow || matches!(name, "action.yml" | "action.yaml") {
        Dialect::Workflow
    } else if name.contains("gitlab-ci") || is_under(&[".gitlab", ".gitlab-ci"]) {
        Dialect::GitLab
    } else if name.starts_with("cloudbuild") {
        Dialect::CloudBuild
    } else if name.starts_with(".ko.") {
        Dialect::Ko
    } else if name.contains("compose") {
        Dialect::Compose
    } else if is_under(&CI_FOLDERS) || CI_FILES.iter().any(|start| name.starts_with(start)) {
        Dialect::OtherCi
    } else if name.contains("values") {
        Dialect::Values
    } else {
        Dialect::Generic
    }
}

/// Whoever uses the action pulls what it names. One under `.github` serves the project's own workflows.
fn is_published_action(path: &TreePath, name: &str) -> bool {
    matches!(name, "action.yml" | "action.yaml")
        && !path.folder_names().any(|folder| folder.starts_with('.'))
}

/// Whether a file of no known syntax holds commands that may build an image.
pub fn is_build_script(path: &TreePath) -> bool {
    Kind::of(path).syntax == Syntax::Shell
        || path.name() == "Tiltfile"
        || path.name().ends_with(".build")
}

/// Whether a file can change what the references in other files come to.
pub fn acts_on_others(path: &TreePath) -> bool {
    let kind = Kind::of(path);
    let is_kustomization = stem_and_extension(&lower_case(path.name())).0 == "kustomization";
    is_kustomization
        || is_build_script(path)
        || kind.syntax == Syntax::Env
        || kind.dialect == Dialect::Compose
        || path.name().starts_with("skaffold")
}

fn is_under_any(path: &TreePath, folders: &[&str]) -> bool {
    path.folder_names().any(|name| {
        folders
            .iter()
            .any(|folder| name.eq_ignore_ascii_case(folder))
    })
}

fn text_role(name: &str) -> Role {
    match stem_and_extension(name) {
        ("cmakelists", _) => Role::Script,
        (_, "txt" | "html" | "htm" | "org") => Role::Doc,
        ("readme" | "install" | "changelog" | "changes" | "news", "") => Role::Doc,
        _ => Role::Script,
    }
}
