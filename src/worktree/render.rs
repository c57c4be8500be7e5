//! Running the user's `helm` and `kustomize`.

use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::image::Line;
use crate::text::masked;

#[derive(Debug, thiserror::Error)]
pub enum RenderError {
    #[error("{0} is not installed")]
    NotInstalled(&'static str),
    #[error("{0} failed: {1}")]
    Failed(&'static str, String),
}

const MAX_MESSAGE_CHARS: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Renderer {
    Helm,
    Kustomize,
}

impl Renderer {
    /// What it prints for `folder`, which is absolute and so cannot pass for a flag.
    pub fn render(self, folder: &Path, kubernetes: Option<Line>) -> Result<Vec<u8>, RenderError> {
        if self == Self::Helm {
            let flag = kubernetes.map(|line| format!("--kube-version={line}.0"));
            return run("helm", "template", folder, flag);
        }
        match run("kustomize", "build", folder, None) {
            Err(absent @ RenderError::NotInstalled(_)) => {
                match run("kubectl", "kustomize", folder, None) {
                    Err(RenderError::NotInstalled(_)) => Err(absent),
                    outcome => outcome,
                }
            }
            outcome => outcome,
        }
    }
}

fn run(
    program: &'static str,
    verb: &str,
    folder: &Path,
    flag: Option<String>,
) -> Result<Vec<u8>, RenderError> {
    let output = match Command::new(program)
        .arg(verb)
        .arg(folder)
        .args(flag)
        .stdin(Stdio::null())
        .output()
    {
        Ok(output) => output,
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Err(RenderError::NotInstalled(program));
        }
        Err(error) => return Err(RenderError::Failed(program, error.to_string())),
    };
    if output.status.success() {
        return Ok(output.stdout);
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let error_line = said.lines().find(|line| line.starts_with("Error"));
    let line = error_line.or(said.lines().next()).unwrap_or_default();
    // Go prints lists and maps in brackets, and kustomize quotes a Secret's values that way.
    let end = line.find(['[', '{']).unwrap_or(line.len());
    let mut message: String = masked(&line[..end])
        .chars()
        .take(MAX_MESSAGE_CHARS)
        .collect();
    if end < line.len() {
        message += &format!("… (`{program} {verb}` shows the rest)");
    }
    Err(RenderError::Failed(program, message))
}
