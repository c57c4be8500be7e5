//! What a file is, from its first lines, where its name does not say.

use crate::extract::Syntax;
use crate::extract::syntax::list;

/// How many bytes are searched for the first line that is no comment.
const MAX_HEADER: usize = 8192;

pub fn syntax(text: &str) -> Option<Syntax> {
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
    } else if list::is_list(text) {
        Some(Syntax::List)
    } else {
        None
    }
}

/// Its steps are named after images, which no other pipeline's are.
pub fn is_cloud_build(text: &str) -> bool {
    let is_its_key = |line: &str| {
        ["steps:", "timeout:", "substitutions:", "options:"]
            .iter()
            .any(|key| line.starts_with(key))
    };
    let names_image = |line: &str| {
        let name = line
            .trim_start_matches([' ', '-'])
            .strip_prefix("name:")
            .unwrap_or_default();
        name.contains("gcr.io/") || name.contains("docker.pkg.dev/")
    };
    meaningful_lines(text).next().is_some_and(is_its_key) && text.lines().any(names_image)
}

fn meaningful_lines(text: &str) -> impl Iterator<Item = &str> {
    let header = crate::source::lines(text).take_while(|(offset, _)| *offset < MAX_HEADER);
    header
        .map(|(_, line)| line)
        .filter(|line| !line.trim().is_empty() && !line.starts_with('#') && *line != "---")
}
