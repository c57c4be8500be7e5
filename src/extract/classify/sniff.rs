//! What a file's text shows of its format, beyond its name.

use super::format::{self, Category, Dialect, Format, Syntax};
use crate::extract::lex::shell::{uncommented_lines, unquoted};
use crate::extract::lex::{kubernetes, shape, variables};
use crate::source::TreePath;

/// How many bytes are searched for the first line that is no comment.
const MAX_HEADER: usize = 8192;

pub fn format(path: &TreePath, text: &str) -> Format {
    let named = Format::of(path);
    let plain = |syntax, category| Format {
        syntax,
        dialect: Dialect::Generic,
        category,
    };
    match named.syntax {
        Syntax::Text if named.category != Category::Source && format::may_hold_references(path) => {
            match syntax(text) {
                Some(Syntax::Shell) => plain(Syntax::Shell, Category::Script),
                // Something fills it in first, by marks of its own.
                Some(_) if format::is_template(format::stem_and_extension(path.name()).1) => named,
                Some(syntax) => plain(syntax, Category::Deploy),
                None => named,
            }
        }
        Syntax::Yaml | Syntax::Json | Syntax::Template if is_chart_template(path, text) => Format {
            syntax: Syntax::ChartTemplate,
            ..named
        },
        Syntax::Yaml if named.dialect == Dialect::Generic && is_cloud_build(text) => Format {
            dialect: Dialect::CloudBuild,
            ..plain(Syntax::Yaml, Category::Script)
        },
        Syntax::Yaml
            if named.dialect.is_ci() && !format::is_in_ci_folder(path) && has_workload(text) =>
        {
            plain(Syntax::Yaml, Category::Deploy)
        }
        _ => named,
    }
}

/// Whether `file`, which holds `text`, is for Helm to fill in and so is not YAML yet.
fn is_chart_template(file: &TreePath, text: &str) -> bool {
    file.folder_names().any(|folder| folder == "templates") && text.contains("{{")
}

/// A Helm repository's index, which lists every release with its checksum.
pub fn is_chart_index(path: &TreePath, text: &str) -> bool {
    path.name() == "index.yaml" && text.contains("\nentries:")
}

fn has_workload(text: &str) -> bool {
    let mut kinds = text.lines().filter_map(|line| line.strip_prefix("kind:"));
    kinds.any(|kind| kubernetes::is_workload(unquoted(kind.trim())))
}

fn syntax(text: &str) -> Option<Syntax> {
    if let Some(shebang) = text.strip_prefix("#!") {
        let is_shell = |word: &str| matches!(word, "sh" | "bash" | "zsh" | "dash" | "make");
        let mut words = shebang.lines().next()?.split([' ', '/']);
        return words.any(is_shell).then_some(Syntax::Shell);
    }
    let mut lines = meaningful_lines(text).skip_while(|line| line.starts_with("ARG "));
    let (first, second) = (lines.next()?, lines.next().unwrap_or_default());
    let is_instruction = |line: &str| {
        let keywords = [
            "FROM",
            "RUN",
            "COPY",
            "ADD",
            "ARG",
            "ENV",
            "LABEL",
            "WORKDIR",
            "USER",
            "CMD",
            "ENTRYPOINT",
            "EXPOSE",
        ];
        line.split(' ')
            .next()
            .is_some_and(|word| keywords.contains(&word))
    };
    if first.starts_with("FROM ") && is_instruction(second) {
        Some(Syntax::Dockerfile)
    } else if first.starts_with("apiVersion: ") && second.starts_with("kind: ") {
        Some(Syntax::Yaml)
    } else if is_list(text) {
        Some(Syntax::List)
    } else {
        None
    }
}

/// Its steps are named after images, which no other pipeline's are.
fn is_cloud_build(text: &str) -> bool {
    let names_image = |line: &str| {
        let name = line
            .trim_start_matches([' ', '-'])
            .strip_prefix("name:")
            .unwrap_or_default();
        name.contains("gcr.io/") || name.contains("docker.pkg.dev/")
    };
    (text.starts_with("steps:") || text.contains("\nsteps:")) && text.lines().any(names_image)
}

fn meaningful_lines(text: &str) -> impl Iterator<Item = &str> {
    let header = crate::source::lines(text).take_while(|(offset, _)| *offset < MAX_HEADER);
    header
        .map(|(_, line)| line)
        .filter(|line| !line.trim().is_empty() && !line.starts_with('#') && *line != "---")
}

/// Every line must be a reference, or else it is a list of hosts, packages or paths.
fn is_list(text: &str) -> bool {
    let (mut tagged, mut bare) = (0, 0);
    for entry in uncommented_lines(text) {
        if shape::is_plausible_with_tag(entry) {
            tagged += 1;
        } else if !variables::is_present(entry) && shape::is_plausible(entry) {
            bare += 1;
        } else {
            return false;
        }
    }
    tagged > bare && uncommented_lines(text).any(shape::is_unmistakable)
}
