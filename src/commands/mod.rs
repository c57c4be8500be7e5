//! The commands: gather from the edges, let `plan` decide, apply, and fill a report.

mod branches;
mod check;
mod error;
mod fetch;
mod init;
mod options;
mod preflight;
mod publish;
pub mod release;
mod render;
mod rewrite;
mod scan;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use error::Error;
pub use options::{Event, Options, duration};

use crate::config;
use crate::config::{ConfigFile, Policy};
use crate::git::Git;
use crate::image::{Platform, Repository};
use crate::plan::Depth;
use crate::registry::{Client, Endpoints, Settings};
use crate::report::{CommandName, Report};
use crate::worktree::Worktree;
use error::{Cause, usage};

/// A folder with its config and registry connections, on which commands run.
///
/// The commands need a Tokio runtime with I/O and time. They block while they read files or run git,
/// and their futures are not `Send`, so await them on a thread that may block.
pub struct Project {
    options: Options,
    worktree: Worktree,
    /// Where the command runs, from the root.
    folder: String,
    git: Option<Git>,
    policy: Policy,
    depth: Depth,
    client: Client,
}

impl Project {
    /// Finds the git root, and reads the config if there is one. Uses no network.
    pub fn open(options: Options) -> Result<Self, Error> {
        Ok(Self::open_with(options)?)
    }

    fn open_with(options: Options) -> Result<Self, Cause> {
        if options.force && options.lines.is_empty() {
            return Err(usage("--force needs --line, to say which tag may move"));
        } else if options.concurrency == 0 || options.timeout.is_zero() {
            return Err(usage("--concurrency and --timeout must be more than 0"));
        }
        let here = existing(
            options.directory.as_deref().unwrap_or(Path::new(".")),
            Path::new(""),
        )?;
        if !here.is_dir() {
            return Err(usage(format!(
                "{} is not a folder; -C takes the folder to run in",
                here.display()
            )));
        }
        let git = Git::discover(&here);
        let worktree = Worktree {
            root: git
                .as_ref()
                .map_or(here.clone(), |git| git.root().to_owned()),
        };
        let config_path = options
            .config
            .as_ref()
            .map_or(worktree.root.join(config::FILE_NAME), |given| {
                here.join(given)
            });
        let shown = options.config.clone().unwrap_or(config::FILE_NAME.into());
        let file = match std::fs::read(&config_path) {
            Ok(bytes) => config::parse(&shown.to_string_lossy(), &bytes)?,
            Err(error)
                if error.kind() == std::io::ErrorKind::NotFound && options.config.is_none() =>
            {
                ConfigFile::default()
            }
            Err(source) => {
                return Err(Cause::Path {
                    path: shown,
                    source,
                });
            }
        };
        let name = |text: &String| {
            text.parse().map_err(|source| Cause::Name {
                text: text.clone(),
                what: "an own image",
                source,
            })
        };
        let images: Vec<Repository> = options.images.iter().map(name).collect::<Result<_, _>>()?;
        let platforms = options
            .platforms
            .iter()
            .map(|text| text.parse::<Platform>())
            .collect::<Result<_, _>>();
        let observer = options.observer.clone();
        let client = Client::new(Settings {
            endpoints: Endpoints::new(
                &options.endpoints,
                &file.registries,
                config_path.parent().unwrap_or(&here),
            )?,
            anonymous: options.anonymous,
            concurrency: options.concurrency,
            timeout: options.timeout,
            log: Arc::new(move |line| {
                observer
                    .iter()
                    .for_each(|observer| observer(Event::Request(line)))
            }),
        });
        Ok(Self {
            folder: worktree.relative(&here),
            policy: Policy::new(file, &images, options.style),
            depth: Depth {
                children: options.deep,
                platforms: platforms.map_err(|error| usage(error.to_string()))?,
            },
            options,
            worktree,
            git,
            client,
        })
    }

    fn report(&self, command: CommandName) -> Report {
        self.client.reset();
        Report::new(
            command,
            &self.folder,
            self.options.dry_run || self.options.check,
        )
    }

    fn conclude(&self, mut report: Report) -> Report {
        report.notes.extend(self.client.notes());
        let takes_lines = matches!(
            report.command,
            CommandName::Audit | CommandName::Publish | CommandName::Release
        );
        if !takes_lines && (self.options.all_lines || !self.options.lines.is_empty()) {
            report.notes.push(format!(
                "--line and --all-lines do not apply to `{}`; the branch decides",
                report.command.word()
            ));
        }
        report.conclude(&self.policy.file.rules, self.options.strict)
    }

    fn tell(&self, event: Event) {
        self.options
            .observer
            .iter()
            .for_each(|observer| observer(event));
    }

    fn require_own_images(&self) -> Result<(), Cause> {
        if self.policy.images.is_empty() {
            Err(Cause::NoOwnImage)
        } else {
            Ok(())
        }
    }
}

fn existing(path: &Path, from: &Path) -> Result<PathBuf, Cause> {
    from.join(path)
        .canonicalize()
        .map_err(|source| Cause::Path {
            path: path.to_owned(),
            source,
        })
}
