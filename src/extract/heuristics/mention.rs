//! References as words in running text: own images anywhere, and others by their shape.

use memchr::memmem;

use super::{command, shape};
use crate::extract::Role;
use crate::extract::candidate::Candidate;
use crate::extract::sink::Sink;
use crate::extract::syntax::variables;
use crate::image::Repository;
use crate::source::Traced;

/// How far back and ahead a mention's line is read for its context.
const CONTEXT: usize = 1000;

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"._-:/@".contains(&byte)
}

/// The reference that starts `text`, with any variable or placeholder in it, and without the
/// punctuation after it. Cutting at `<` or `{` instead would leave a false tag.
fn word(text: &str) -> &str {
    let bytes = text.as_bytes();
    let mut end = 0;
    while let Some(&byte) = bytes.get(end).filter(|_| end < CONTEXT) {
        let follows_joint =
            end > 0 && (b":/-._@".contains(&bytes[end - 1]) || text[..end].ends_with(":v"));
        let rest = &text[end..];
        let opens_placeholder = b"<[*%".contains(&byte)
            && !rest.starts_with("</")
            && !rest.starts_with("<br")
            && !rest.starts_with("**");
        end += match byte {
            _ if is_word_byte(byte) => 1,
            b'$' | b'{' => variables::length(rest).max(1),
            _ if follows_joint && opens_placeholder => 1,
            _ if rest.starts_with('…') => '…'.len_utf8(),
            _ => break,
        };
    }
    let word = &text[..end];
    let after_quote = text[end..].strip_prefix(['"', '\'']);
    let is_cut_short = word.ends_with("...")
        || word.ends_with("__")
        || after_quote.is_some_and(|rest| {
            word.ends_with(['-', ':']) || rest.starts_with(" + ") || rest.starts_with('+')
        });
    if is_cut_short {
        word
    } else {
        word.trim_end_matches(['.', ':', '_'])
    }
}

/// Finds each word of `text` that is a reference by its shape, or by the name that it is assigned to.
pub fn scan_shapes(text: &Traced, part: &str, hint: bool, sink: &mut Sink) {
    let bytes = part.as_bytes();
    let (mut at, mut previous) = (0, "");
    while let Some(start) = (at..bytes.len()).find(|at| is_word_byte(bytes[*at])) {
        let found = word(&part[start..]);
        let gap = &part[at..start];
        at = start + found.len().max(1);
        let is_assigned = gap.contains('=')
            || (previous.starts_with("--") && gap.trim_matches([' ', '"', '\'']).is_empty());
        let is_hinted = hint || (is_assigned && shape::names_an_image(previous));
        previous = found;
        // `${NAME:-default}` reads as one word up to its closing brace.
        let found = found
            .split_once(":-")
            .filter(|_| gap.ends_with('{'))
            .map_or(found, |(_, default)| default);
        let found = found.strip_prefix("docker://").unwrap_or(found);
        if !found.contains([':', '@']) || gap.ends_with(['$', '\\', '~', '+']) {
            continue;
        }
        let candidate = Candidate::possible(&text.part(found));
        let spelling = candidate.spelling.as_str();
        if shape::is_unmistakable(spelling)
            || (is_hinted
                && shape::is_plausible_with_tag(spelling)
                && shape::stands_alone(spelling))
        {
            sink.add_unclaimed(candidate);
        }
    }
}

/// Finds each own image's name that a tag or digest follows.
pub fn scan_own(text: &Traced, sink: &mut Sink) {
    let all = text.as_str();
    for name in sink.own.iter().flat_map(spellings) {
        for start in memmem::find_iter(all.as_bytes(), &name) {
            if text
                .origins(start..start + name.len())
                .any(|(spot, _)| sink.is_claimed(&spot))
            {
                continue;
            }
            let found = word(&all[start..]);
            let has_version = found
                .get(name.len()..)
                .is_some_and(|rest| rest.starts_with([':', '@']));
            if has_version && starts_word(&all[..start]) && is_live_text(all, start, sink.role) {
                sink.add(Candidate::possible(&text.part(found)));
            }
        }
    }
}

fn spellings(repository: &Repository) -> Vec<String> {
    let short = Some(repository.familiar())
        .filter(|short| short.contains('/') && *short != repository.as_str());
    short
        .into_iter()
        .chain([repository.as_str()])
        .map(str::to_owned)
        .collect()
}

fn starts_word(before: &str) -> bool {
    let joins = before
        .bytes()
        .next_back()
        .is_some_and(|byte| byte.is_ascii_alphanumeric() || b"._-/".contains(&byte));
    !joins
        || [":-", "docker://", "\\n", " _"]
            .iter()
            .any(|opener| before.ends_with(opener))
}

/// False in a comment, and in a command that builds, pushes or edits the reference.
fn is_live_text(all: &str, offset: usize, role: Role) -> bool {
    let bytes = all.as_bytes();
    let floor = offset.saturating_sub(CONTEXT);
    let line_start =
        |end: usize| memchr::memrchr(b'\n', &bytes[floor..end]).map_or(floor, |at| floor + at + 1);
    let own_line = line_start(offset);
    let mut start = own_line;
    while start > floor && bytes[floor..start].trim_ascii_end().ends_with(b"\\") {
        start = line_start(start - 1);
    }
    let ahead = &bytes[offset..bytes.len().min(offset + CONTEXT)];
    let end = offset + memchr::memchr(b'\n', ahead).unwrap_or(ahead.len());
    let before = String::from_utf8_lossy(&bytes[own_line..offset]);
    let opening = before.trim_start();
    let is_comment = role != Role::Doc
        && (opening.starts_with('#')
            || opening.starts_with("//")
            || before.contains(" # ")
            || before.contains(" // "));
    !is_comment
        && !command::is_writing_at(&String::from_utf8_lossy(&bytes[start..end]), offset - start)
}
