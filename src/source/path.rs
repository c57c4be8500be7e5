//! Paths as reports and git spell them: relative, with `/`.

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Empty for the root.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// The folders that hold `path`, nearest first.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(parent(path)), |folder| {
        (!folder.is_empty() && file_name(folder) != "..").then(|| parent(folder))
    })
}

/// Joins and resolves `.` and `..` without asking the file system.
pub fn join(folder: &str, path: &str) -> String {
    let mut segments: Vec<&str> = Vec::new();
    for segment in folder.split('/').chain(path.split('/')) {
        match segment {
            "" | "." => {}
            ".." if segments.last().is_some_and(|last| *last != "..") => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    segments.join("/")
}

/// Whether `path` is `folder` or lies under it.
pub fn is_within(path: &str, folder: &str) -> bool {
    if folder.is_empty() {
        return path != ".." && !path.starts_with("../");
    }
    path.strip_prefix(folder)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// `path` as seen from `folder`.
pub fn relative(path: &str, folder: &str) -> String {
    let from: Vec<&str> = folder
        .split('/')
        .filter(|segment| !segment.is_empty())
        .collect();
    let shared = path
        .split('/')
        .zip(&from)
        .take_while(|(a, b)| a == *b)
        .count();
    let up = from[shared..].iter().map(|_| "..");
    up.chain(path.split('/').skip(shared))
        .collect::<Vec<_>>()
        .join("/")
}
