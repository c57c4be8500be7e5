//! Running the user's `helm` and `kustomize`.

use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};

#[derive(Debug, thiserror::Error)]
pub enum RenderError {
    #[error("{0} is not installed")]
    NotInstalled(&'static str),
    #[error("{0} failed: {1}")]
    Failed(&'static str, String),
}

pub fn helm_template(chart: &Path) -> Result<Vec<u8>, RenderError> {
    run("helm", "template", chart)
}

pub fn kustomize_build(folder: &Path) -> Result<Vec<u8>, RenderError> {
    match run("kustomize", "build", folder) {
        Err(absent @ RenderError::NotInstalled(_)) => match run("kubectl", "kustomize", folder) {
            Err(RenderError::NotInstalled(_)) => Err(absent),
            other => other,
        },
        other => other,
    }
}

/// `folder` is absolute, so it cannot pass for a flag.
fn run(program: &'static str, verb: &str, folder: &Path) -> Result<Vec<u8>, RenderError> {
    match Command::new(program)
        .arg(verb)
        .arg(folder)
        .stdin(Stdio::null())
        .output()
    {
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(output) => {
            let said = String::from_utf8_lossy(&output.stderr);
            let line = said
                .lines()
                .find(|line| line.starts_with("Error"))
                .or(said.lines().next())
                .unwrap_or_default();
            Err(RenderError::Failed(
                program,
                crate::text::without_userinfo(line)
                    .chars()
                    .take(400)
                    .collect(),
            ))
        }
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Err(RenderError::NotInstalled(program))
        }
        Err(error) => Err(RenderError::Failed(program, error.to_string())),
    }
}
