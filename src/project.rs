//! The library's front: it sets a command up, runs it, and builds its report.

use std::fmt;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::commands::{self, Cause, Checkout, Context, Error, Event, Fetcher, Options, usage};
use crate::config::{self, Policy};
use crate::image::Repository;
use crate::plan::tags::LineChoice;
use crate::registry::{Endpoints, Http, Settings};
use crate::report::{Diagnostics, Outcome, Report, Setting};
use crate::text::masked;

/// A folder with its config and registry connections, on which commands run.
///
/// The commands need a Tokio runtime with I/O and time. They block while they read files or run git,
/// and their futures are not `Send`, so await them on a thread that may block.
pub struct Project {
    options: Options,
    checkout: Checkout,
    /// The policy for every image that the config lists.
    configured: Policy,
    /// The policy for the images that `options` selects.
    policy: Policy,
    fetcher: Fetcher,
}

/// Leaves out the connections, which hold tokens.
impl fmt::Debug for Project {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Project")
            .field("root", &self.checkout.worktree.root)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}

impl Project {
    /// Finds the git root, and reads the config if there is one. Uses no network.
    pub fn open(options: Options) -> Result<Self, Error> {
        if options.concurrency == Some(0) || options.timeout.is_zero() {
            return Err(usage("--concurrency and --timeout must be more than 0").into());
        }
        let checkout = Checkout::open(&options)?;

        let config_path = match &options.config {
            Some(given) => checkout.here().join(given),
            None => checkout.worktree.root.join(config::FILE_NAME),
        };
        if options.config.is_none() {
            require_in_tree(&config_path, &checkout.worktree.root)?;
        }
        let mut configured = read_config(&config_path, options.config.as_deref())?;
        if let Some(style) = options.style {
            configured.override_style(style);
        }
        configured.audience = configured.audience.or_else(commands::audience_in_ci);
        select_components(&mut configured, &options.components)?;
        let mut policy = configured.clone();
        if !options.images.is_empty() {
            policy.select(&repositories(&options.images)?);
        }
        let fetcher = fetcher(
            &options,
            &policy,
            config_path.parent().unwrap_or(&config_path),
        )?;
        Ok(Self {
            options,
            checkout,
            configured,
            policy,
            fetcher,
        })
    }

    /// Every reference under `paths`, or under the current folder. Connects only to download a URL or a release.
    ///
    /// ```
    /// use tagbuoy::{Options, Project};
    ///
    /// # fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let folder = tempfile::tempdir()?;
    /// std::fs::write(folder.path().join("Dockerfile"), "FROM nginx:1.27\n")?;
    ///
    /// let mut options = Options::default();
    /// options.directory = Some(folder.path().into());
    /// let report = Project::open(options)?.list(&[])?;
    ///
    /// let reference = &report.references()[0];
    /// assert_eq!(reference.path.as_deref(), Some("Dockerfile"));
    /// let image = reference.image.as_ref().ok_or("unresolved")?;
    /// assert_eq!(image.repository.as_str(), "docker.io/library/nginx");
    /// assert_eq!(image.tag, Some("1.27".parse()?));
    /// # Ok(())
    /// # }
    /// ```
    pub fn list(&self, paths: &[PathBuf]) -> Result<Report, Error> {
        let options = &Options {
            render: false,
            since: None,
            ..self.options.clone()
        };
        let context = Context {
            options,
            ..self.context()
        };
        let mut diagnostics = self.start();
        let outcome = commands::list::run(context, paths, &mut diagnostics)?;
        Ok(self.report(outcome, diagnostics))
    }

    /// Whether each reference can be pulled, and is on its branch's line. The path `-` is standard input.
    ///
    /// ```
    /// use tagbuoy::{Options, Project, Status};
    ///
    /// # include!("../tests/doc/registry.rs");
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let registry = start_registry("v1.34.2")?;
    /// let folder = tempfile::tempdir()?;
    /// let dockerfile = "FROM ghcr.io/acme/ccm:v1.34.2\nFROM ghcr.io/acme/ccm:release-v1.34\n";
    /// std::fs::write(folder.path().join("Dockerfile"), dockerfile)?;
    ///
    /// let mut options = Options::default();
    /// options.directory = Some(folder.path().into());
    /// options.endpoints.push(format!("*={registry}").parse()?);
    /// options.anonymous = true;
    /// let report = Project::open(options)?.check(&[]).await?;
    ///
    /// assert_eq!(report.references()[0].status, Status::Found);
    /// assert_eq!(report.references()[1].status, Status::Missing);
    /// assert_eq!(report.findings()[0].rule(), "missing");
    /// assert_eq!(report.findings()[0].location(), Some(("Dockerfile", 2)));
    /// assert_eq!(report.exit_code(), 1);
    /// # Ok(())
    /// # }
    /// ```
    pub async fn check(&self, paths: &[PathBuf]) -> Result<Report, Error> {
        let mut diagnostics = self.start();
        let outcome = commands::check::run(self.context(), paths, &mut diagnostics).await?;
        Ok(self.report(outcome, diagnostics))
    }

    /// Each reference's digest and platforms, and which release a floating tag equals.
    pub async fn resolve(&self, references: &[String]) -> Result<Report, Error> {
        let mut diagnostics = self.start();
        let outcome = commands::resolve::run(self.context(), references, &mut diagnostics).await?;
        Ok(self.report(outcome, diagnostics))
    }

    /// The state of each own image's floating tags.
    pub async fn audit(&self) -> Result<Report, Error> {
        self.audit_images(&[]).await
    }

    /// Audits the `named` images, which may be another project's, in place of the config's.
    pub(crate) async fn audit_images(&self, named: &[String]) -> Result<Report, Error> {
        let mut own = repositories(&self.options.images)?;
        let mut foreign = repositories(named)?;
        if self.options.line_choice() == LineChoice::OfBranches {
            // An image that is audited against this project's branches counts as an own image.
            own.append(&mut foreign);
        } else {
            if self.configured.has_own_images() {
                foreign.append(&mut own);
            }
            own.extend(foreign.extract_if(.., |image| self.configured.lists(image)));
        }
        let mut policy = self.configured.clone();
        if !own.is_empty() || !foreign.is_empty() {
            policy.select(&own);
            policy.add_foreign(&foreign, self.options.style.unwrap_or_default());
        }

        let context = Context {
            policy: &policy,
            ..self.context()
        };
        let mut diagnostics = self.start();
        let outcome = commands::audit::run(context, &mut diagnostics).await?;
        Ok(self.report(outcome, diagnostics))
    }

    /// Creates and advances the own images' floating tags.
    ///
    /// ```
    /// use tagbuoy::{Options, Project, TagState};
    ///
    /// # include!("../tests/doc/registry.rs");
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let registry = start_registry("v1.34.2")?;
    /// # let folder = tempfile::tempdir()?;
    /// let mut options = Options::default();
    /// # options.directory = Some(folder.path().into());
    /// # options.anonymous = true;
    /// options.images.push("ghcr.io/acme/ccm".into());
    /// options.lines.push("1.34".parse()?);
    /// options.endpoints.push(format!("*={registry}").parse()?);
    /// let report = Project::open(options)?.publish().await?;
    ///
    /// let tag = &report.tags()[0];
    /// assert_eq!((tag.tag.as_str(), tag.state), ("v1.34", TagState::Absent));
    /// assert_eq!(tag.release, Some("v1.34.2".parse()?));
    /// assert!(tag.applied && report.changed());
    /// # Ok(())
    /// # }
    /// ```
    pub async fn publish(&self) -> Result<Report, Error> {
        let mut diagnostics = self.start();
        let outcome = commands::publish::run(self.context(), &mut diagnostics).await?;
        Ok(self.report(outcome, diagnostics))
    }

    /// Points the own images under `paths` at this branch's line or at [`Options::to`], and repairs images that have moved.
    pub async fn rewrite(&self, paths: &[PathBuf]) -> Result<Report, Error> {
        let mut diagnostics = self.start();
        let outcome = commands::rewrite::run(self.context(), paths, &mut diagnostics).await?;
        Ok(self.report(outcome, diagnostics))
    }

    /// Publishes, then rewrites every release branch and the default branch onto `tagbuoy/<base>`.
    pub async fn release(&self) -> Result<Report, Error> {
        let mut diagnostics = self.start();
        let outcome = commands::release::run(self.context(), &mut diagnostics).await?;
        Ok(self.report(outcome, diagnostics))
    }

    /// Whether the workloads under `paths` can be scheduled on a fresh cluster.
    pub fn preflight(&self, paths: &[PathBuf]) -> Result<Report, Error> {
        let mut diagnostics = self.start();
        let outcome = commands::preflight::run(self.context(), paths, &mut diagnostics)?;
        Ok(self.report(outcome, diagnostics))
    }

    /// Writes a config drawn from the repository, to `file` or the usual place.
    pub(crate) fn init(&self, file: Option<&Path>) -> Result<Report, Error> {
        let mut diagnostics = self.start();
        let outcome = commands::init::run(self.context(), file, &mut diagnostics)?;
        Ok(self.report(outcome, diagnostics))
    }

    fn context(&self) -> Context<'_> {
        Context {
            checkout: &self.checkout,
            policy: &self.policy,
            fetcher: &self.fetcher,
            options: &self.options,
        }
    }

    /// Starts a command with no state from the last one, such as a host that was down then.
    fn start(&self) -> Diagnostics {
        self.fetcher.client.reset();
        Diagnostics::default()
    }

    fn report(&self, outcome: Outcome, mut diagnostics: Diagnostics) -> Report {
        for note in self.fetcher.client.notes() {
            diagnostics.note(note);
        }
        let setting = Setting {
            policy: &self.policy,
            folder: &self.checkout.folder,
            strict: self.options.strict,
        };
        let mut report = Report::new(outcome, diagnostics, &setting);
        mask_rows(&mut report);
        report
    }
}

/// Masks the logins and tokens in rows that quote a file. Findings and diffs mask their own.
fn mask_rows(report: &mut Report) {
    let rows = &mut report.rows;
    let references = rows.references.iter_mut().map(|row| &mut row.text);
    let left = rows.left.iter_mut().map(|row| &mut row.text);
    let edits = rows
        .edits
        .iter_mut()
        .flat_map(|row| [&mut row.from, &mut row.to]);
    for text in references.chain(left).chain(edits).chain(&mut report.notes) {
        *text = masked(text);
    }
}

/// Refuses a config that links out of the project, since an error may quote one of its values.
fn require_in_tree(config: &Path, root: &Path) -> Result<(), Cause> {
    let Ok(target) = config.canonicalize() else {
        return Ok(());
    };
    let is_tracked_place = target
        .strip_prefix(root)
        .is_ok_and(|inside| !inside.iter().any(|name| name == ".git"));
    if is_tracked_place && target.is_file() {
        return Ok(());
    }
    Err(usage(format!(
        "{} is not a file of the project; to read it all the same, name it with --config",
        config::FILE_NAME
    )))
}

/// Reads the config at `path`, which must exist if the user has `named` it.
fn read_config(path: &Path, named: Option<&Path>) -> Result<Policy, Cause> {
    let shown = named.unwrap_or(Path::new(config::FILE_NAME));
    match std::fs::read(path) {
        Ok(bytes) => Ok(config::parse(&shown.to_string_lossy(), &bytes)?),
        Err(error) if error.kind() == ErrorKind::NotFound && named.is_none() => {
            Ok(Policy::default())
        }
        Err(source) => Err(Cause::Path {
            path: shown.into(),
            source,
        }),
    }
}

fn select_components(policy: &mut Policy, names: &[String]) -> Result<(), Cause> {
    let mut known: Vec<&str> = policy
        .components()
        .iter()
        .map(|component| component.name.as_str())
        .collect();
    known.retain(|name| !name.is_empty());
    if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
        let choice = if known.is_empty() {
            "no [[components]]".to_owned()
        } else {
            known.join(", ")
        };
        return Err(usage(format!(
            "there is no component `{name}`; the config has {choice}"
        )));
    }
    policy.keep_components(|component| names.contains(&component.name));
    Ok(())
}

fn repositories(names: &[String]) -> Result<Vec<Repository>, Cause> {
    commands::parse_names(names, "an own image")
}

fn fetcher(options: &Options, policy: &Policy, config_folder: &Path) -> Result<Fetcher, Cause> {
    let (events, waits) = (options.events.clone(), options.events.clone());
    let settings = Settings {
        endpoints: Endpoints::new(&options.endpoints, &policy.registries, config_folder)?,
        anonymous: options.anonymous,
        concurrency: options.concurrency,
        connect: Arc::new(Http::boxed),
        held_back: Arc::new(move |host, wait| waits.send(Event::HeldBack(host, wait))),
        timeout: options.timeout,
        log: Arc::new(move |line| events.send(Event::Request(line))),
    };
    Ok(Fetcher::new(settings, options.events.clone()))
}
