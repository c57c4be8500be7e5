//! How a file is written, going by its name.

use std::borrow::Cow;

use crate::source::TreePath;
use crate::words::WORDS;

/// Which reader takes a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Yaml,
    Json,
    /// YAML or JSON that another tool fills in first.
    Template,
    /// One that Helm fills in.
    ChartTemplate,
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
    Tiltfile,
    /// Anything else: only own images are looked for.
    Text,
}

/// What a file's syntax makes it, wherever it lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    /// Manifests, charts, Compose files and Dockerfiles: what they name is pulled.
    Deploy,
    Doc,
    /// Scripts, Makefiles, CI files and their settings, where a tag may be a push target.
    Script,
    /// A program's source code.
    Source,
}

/// Whose schema a YAML file follows, or which language a program is in.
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
    Go,
    Jsonnet,
}

#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub syntax: Syntax,
    pub dialect: Dialect,
    pub category: Category,
}

const SCRIPT_NAMES: [&str; 5] = [
    "makefile",
    "gnumakefile",
    "justfile",
    "procfile",
    "earthfile",
];

#[rustfmt::skip]
const SOURCE_EXTENSIONS: [&str; 19] = [
    "go", "rs", "py", "js", "jsx", "ts", "tsx", "rb", "java", "kt", "c", "h", "cc", "cpp", "cs", "php", "lua",
    "jsonnet", "libsonnet",
];
#[rustfmt::skip]
const ASSET_EXTENSIONS: [&str; 17] = [
    "proto", "css", "scss", "html", "svg", "png", "jpg", "jpeg", "gif", "ico", "pdf", "woff2", "po", "sum",
    "lock", "dockerignore", "patch",
];

impl Syntax {
    pub fn of(path: &TreePath) -> Self {
        let name = lower_case(path.name());
        match syntax_of(&name) {
            _ if path.is_stdin() => Self::Yaml,
            syntax @ (Self::Yaml | Self::Json | Self::Markdown | Self::Prose | Self::Shell) => {
                syntax
            }
            _ if is_dockerfile_variant(path.name(), &name) => Self::Dockerfile,
            syntax => syntax,
        }
    }

    /// Whether the name alone says that the file is to be read, so that failing to is a finding.
    pub fn must_be_read(self) -> bool {
        !matches!(
            self,
            Self::Text | Self::Shell | Self::Env | Self::Unit | Self::List | Self::Tiltfile
        )
    }
}

impl Format {
    pub fn of(path: &TreePath) -> Self {
        let (syntax, name) = (Syntax::of(path), lower_case(path.name()));
        let dialect = match syntax {
            Syntax::Yaml => dialect_of(path, &name),
            Syntax::Json if name.ends_with("devcontainer.json") => Dialect::DevContainer,
            Syntax::Json if name.contains("cloudbuild") => Dialect::CloudBuild,
            Syntax::Text => language_of(&name),
            _ => Dialect::Generic,
        };
        let category = match syntax {
            Syntax::Markdown | Syntax::Prose => Category::Doc,
            Syntax::Text => category_of_text(&name),
            Syntax::Shell | Syntax::Env | Syntax::Tiltfile => Category::Script,
            Syntax::Hcl | Syntax::Json if is_bake_file(&name) => Category::Script,
            _ if dialect.is_ci() && !is_published_action(path, &name) => Category::Script,
            _ => Category::Deploy,
        };
        Self {
            syntax,
            dialect,
            category,
        }
    }
}

/// Whether a file may name another project's image, going by its path.
pub fn may_hold_references(path: &TreePath) -> bool {
    let name = lower_case(path.name());
    Syntax::of(path) != Syntax::Text
        || !is_source_or_asset(stem_and_extension(&name).1)
        || language_of(&name) != Dialect::Generic
}

/// Operators are written in these, and deploy the images that their defaults name.
fn language_of(name: &str) -> Dialect {
    match stem_and_extension(name) {
        (stem, "go") if !stem.ends_with("_test") => Dialect::Go,
        (_, "jsonnet" | "libsonnet") => Dialect::Jsonnet,
        _ => Dialect::Generic,
    }
}

fn is_source_or_asset(extension: &str) -> bool {
    SOURCE_EXTENSIONS.contains(&extension) || ASSET_EXTENSIONS.contains(&extension)
}

fn is_bake_file(name: &str) -> bool {
    (name.ends_with(".hcl") || name.ends_with(".json"))
        && name.split(['.', '-', '_']).any(|word| word == "bake")
}

impl Dialect {
    pub fn is_ci(self) -> bool {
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

pub fn stem_and_extension(name: &str) -> (&str, &str) {
    name.rsplit_once('.').unwrap_or((name, ""))
}

pub fn is_template(extension: &str) -> bool {
    matches!(
        extension,
        "j2" | "jinja" | "jinja2" | "tmpl" | "template" | "in" | "erb" | "tftpl"
    )
}

fn syntax_of(name: &str) -> Syntax {
    let (stem, extension) = stem_and_extension(name);
    let first_word = name.split(['.', '_', '-']).next().unwrap_or(name);
    match extension {
        "yaml" | "yml" => Syntax::Yaml,
        "json" => Syntax::Json,
        "md" | "markdown" | "mdx" => Syntax::Markdown,
        "rst" | "adoc" | "asciidoc" => Syntax::Prose,
        "gotmpl" | "tpl" | "tmpl" if stem.ends_with(".md") => Syntax::Markdown,
        "tpl" | "gotmpl" => Syntax::Template,
        _ if is_template(extension) && is_data_file(stem) => Syntax::Template,
        "sh" | "bash" | "zsh" | "mk" | "just" => Syntax::Shell,
        "container" | "image" | "volume" | "service" | "build" => Syntax::Unit,
        _ if is_template(extension)
            && matches!(stem_and_extension(stem).1, "container" | "service") =>
        {
            Syntax::Unit
        }
        "tf" | "tfvars" | "tofu" | "nomad" | "hcl" if !name.ends_with(".lock.hcl") => Syntax::Hcl,
        _ if is_source_or_asset(extension) => Syntax::Text,
        "dockerfile" | "containerfile" => Syntax::Dockerfile,
        _ if matches!(first_word, "dockerfile" | "containerfile") => Syntax::Dockerfile,
        "" if name.ends_with("dockerfile") || name.ends_with("containerfile") => Syntax::Dockerfile,
        "" if name == "kustomization" => Syntax::Yaml,
        "" if name == "tiltfile" => Syntax::Tiltfile,
        _ if extension == "env" || name.starts_with(".env.") => Syntax::Env,
        _ if SCRIPT_NAMES.contains(&stem) => Syntax::Shell,
        _ => Syntax::Text,
    }
}

fn is_data_file(name: &str) -> bool {
    [".yaml", ".yml", ".json"]
        .iter()
        .any(|extension| name.ends_with(extension))
}

/// The capital tells `Dockerfile.go`, which builds Go, from the source file `dockerfile.go`.
fn is_dockerfile_variant(written_name: &str, name: &str) -> bool {
    let is_capitalised =
        written_name.starts_with("Dockerfile") || written_name.starts_with("Containerfile");
    is_capitalised && !name.ends_with("ignore") && (!name.contains('.') || name.contains("file."))
}

fn dialect_of(path: &TreePath, name: &str) -> Dialect {
    let is_under = |folders: &[&str]| path.folder_names().any(|name| folders.contains(&name));

    let is_workflow = is_under(&[".github", ".gitea", ".forgejo"]) && is_under(&["workflows"]);
    if is_workflow || matches!(name, "action.yml" | "action.yaml") {
        Dialect::Workflow
    } else if name.contains("gitlab-ci") || is_under(&[".gitlab", ".gitlab-ci"]) {
        Dialect::GitLab
    } else if name.contains("cloudbuild") {
        Dialect::CloudBuild
    } else if name.starts_with(".ko.") {
        Dialect::Ko
    } else if name.contains("compose") {
        Dialect::Compose
    } else if is_in_ci_folder(path) || WORDS.ci_file.has(name) {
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

pub fn is_in_ci_folder(path: &TreePath) -> bool {
    path.folder_names().any(|name| WORDS.ci_folder.has(name))
}

fn category_of_text(name: &str) -> Category {
    match stem_and_extension(name) {
        ("cmakelists", _) => Category::Script,
        (_, "txt" | "html" | "htm" | "org") => Category::Doc,
        ("readme" | "install" | "changelog" | "changes" | "news", "") => Category::Doc,
        (_, extension) if SOURCE_EXTENSIONS.contains(&extension) => Category::Source,
        _ => Category::Script,
    }
}
