//! The library as a caller sees it.

use std::error::Error as StdError;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::str::FromStr;
use std::time::Duration;

use clap::{Parser, ValueEnum};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tagbuoy::{
    Action, Endpoint, EndpointError, Error, Finding, Format, Line, LineError, Options, Project,
    Report, Severity, Style, TagState,
};

use crate::support::{self, Registry};

const APP: &str = "registry.acme.internal/acme/app";

/// Every public item of the first release. Nothing here may change, only be added to.
#[allow(dead_code, reason = "it is enough that this compiles")]
mod first_release {
    use super::*;

    fn traits() {
        fn error<T: StdError + Send + Sync + 'static>() {}
        fn value<T: Clone + Debug + Eq + Send + Sync + Unpin>() {}
        fn key<T: Copy + Ord + Hash + Serialize>() {}
        fn choice<T: Copy + Default + ValueEnum>() {}
        fn parsed<T: Clone + Debug + FromStr<Err = E>, E>() {}
        fn shared<T: Send + Sync + Unpin>() {}
        fn line<T: Display + DeserializeOwned>() {}
        fn finding<T: Hash>() {}
        fn report<T: Debug + std::panic::UnwindSafe + std::panic::RefUnwindSafe>() {}
        fn style<T: DeserializeOwned>() {}
        fn options<T: Clone + Default + clap::Args + clap::FromArgMatches>() {}

        let _ = [error::<Error>, error::<EndpointError>, error::<LineError>];
        let _ = [
            value::<EndpointError>,
            value::<LineError>,
            value::<Finding>,
            value::<Line>,
        ];
        let _ = [value::<Severity>, value::<Style>, value::<Format>];
        let _ = [
            key::<Line>,
            key::<Severity>,
            choice::<Style>,
            choice::<Format>,
        ];
        let _ = [parsed::<Line, LineError>, parsed::<Endpoint, EndpointError>];
        let _ = [
            shared::<Options>,
            shared::<Project>,
            shared::<Report>,
            shared::<Endpoint>,
        ];
        let _ = [
            line::<Line>,
            finding::<Finding>,
            report::<Report>,
            style::<Style>,
            options::<Options>,
        ];
    }

    fn variants(severity: Severity) {
        let (Severity::Note | Severity::Warning | Severity::Error) = severity;
        let _ = [Style::Floating, Style::Patch, Style::Digest];
        let _ = [
            Format::Text,
            Format::Json,
            Format::Github,
            Format::Sarif,
            Format::Markdown,
        ];
        let _ = [
            EndpointError::Shape,
            EndpointError::Url,
            EndpointError::Credentials,
        ];
    }

    fn fields(options: Options) {
        let _: [Option<PathBuf>; 2] = [options.directory, options.config];
        let _: [Vec<String>; 3] = [options.images, options.platforms, options.profiles];
        let _: [Option<String>; 4] = [
            options.branch,
            options.remote,
            options.default_branch,
            options.expect,
        ];
        let _: [bool; 11] = [
            options.all_branches,
            options.all_lines,
            options.anonymous,
            options.deep,
            options.dry_run,
            options.force,
            options.strict,
            options.render,
            options.check,
            options.push,
            options.pr,
        ];
        let _: [Duration; 2] = [options.timeout, options.wait];
        let _: (Vec<Line>, Option<Line>) = (options.lines, options.kubernetes);
        let _: (Option<Style>, Vec<Endpoint>, usize) =
            (options.style, options.endpoints, options.concurrency);
    }

    async fn commands(project: &Project, paths: &[PathBuf], references: &[String]) {
        let _: fn() -> ExitCode = tagbuoy::cli::main;
        let _: fn(Options) -> Result<Project, Error> = Project::open;
        let _: [Result<Report, Error>; 8] = [
            project.list(paths),
            project.check(paths).await,
            project.resolve(references).await,
            project.audit().await,
            project.publish().await,
            project.rewrite(paths).await,
            project.release().await,
            project.preflight(paths),
        ];
    }

    fn results(report: &Report, finding: &Finding, error: &Error, out: &mut dyn Write) {
        let _: (&[Finding], bool) = (report.findings(), report.changed());
        let _: [u8; 2] = [report.exit_code(), error.exit_code()];
        let _: io::Result<()> = report.write(Format::Json, out);
        let _: [&str; 2] = [finding.rule(), finding.message()];
        let _: [Option<&str>; 3] = [finding.help(), finding.image(), finding.branch()];
        let _: (Severity, Option<(&str, usize)>) = (finding.severity(), finding.location());
    }
}

fn options(project: &support::Project, registry: &Registry) -> Options {
    let mut options = Options::default();
    options.directory = Some(project.dir());
    options
        .endpoints
        .push(format!("*={}", registry.url()).parse().unwrap());
    options.anonymous = true;
    options.images.push(APP.into());
    options
}

#[test]
fn another_program_can_take_the_options_as_flags() {
    #[derive(Parser)]
    struct Wrapper {
        #[command(flatten)]
        options: Options,
    }
    let words = "wrapper --image a/b --line 1.2 --style patch --timeout 5s --dry-run".split(' ');
    let options = Wrapper::try_parse_from(words).unwrap().options;
    assert_eq!(
        (options.images, options.lines),
        (vec!["a/b".into()], vec!["1.2".parse().unwrap()])
    );
    assert_eq!((options.style, options.dry_run), (Some(Style::Patch), true));
    assert_eq!(
        (options.timeout, options.concurrency),
        (Duration::from_secs(5), 32)
    );
}

#[tokio::test]
async fn an_option_of_rewrite_does_not_make_the_report_of_publish_untrue() {
    let (project, registry) = (support::Project::without_git(), Registry::start());
    registry.seed(APP, ["v1.2.0"]);
    let mut options = options(&project, &registry);
    options.all_lines = true;
    options.check = true;
    let report = Project::open(options).unwrap().publish().await.unwrap();

    let mut text = Vec::new();
    report.write(Format::Text, &mut text).unwrap();
    assert!(String::from_utf8(text).unwrap().contains("1 tag written"));
    let tag = &report.tags()[0];
    assert_eq!((tag.state, tag.applied), (TagState::Absent, true));
    assert_eq!(
        tag.to.as_ref().map(ToString::to_string),
        registry.digest(APP, "v1.2")
    );
}

#[tokio::test]
async fn a_release_gives_typed_edits_and_pull_requests() {
    let project =
        support::Project::with(&[("deploy/pod.yaml", &format!("a: 1\nimage: {APP}:v1.1.0\n"))]);
    project.add_remote();
    let registry = Registry::start();
    registry.seed(APP, ["v1.1.0", "v1.2.0"]);
    let mut options = options(&project, &registry);
    options.pr = true;
    options.dry_run = true;
    let report = Project::open(options).unwrap().release().await.unwrap();

    let [edit] = report.edits() else {
        panic!("{report:?}")
    };
    assert_eq!(
        (edit.path.as_str(), edit.line, edit.applied),
        ("deploy/pod.yaml", 2, false)
    );
    assert_eq!(
        (edit.branch.as_deref(), &edit.to),
        (Some("main"), &format!("{APP}:v1.2"))
    );
    let [pull] = report.pull_requests() else {
        panic!("{report:?}")
    };
    assert_eq!(
        (pull.head.as_str(), pull.action),
        ("tagbuoy/main", Action::Planned)
    );
}
