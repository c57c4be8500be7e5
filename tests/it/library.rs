//! The library as a caller sees it.

use tagbuoy::{Action, ErrorKind, Format, Options, Project, TagState};

use crate::support::{self, Registry};

const APP: &str = "registry.acme.internal/acme/app";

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

#[tokio::test]
async fn an_error_has_a_kind_and_shows_no_token() {
    let (project, registry) = (support::Project::with(&[]), Registry::start());
    project.write("bad.toml", "images = 1\n");
    project.git(&["remote", "add", "origin", "absent.git"]);
    let open = |change: fn(&mut Options)| {
        let mut options = options(&project, &registry);
        change(&mut options);
        Project::open(options)
    };
    let errors = [
        open(|options| options.images.push("https://me:s3cret@a.io/b".into())).unwrap_err(),
        open(|options| options.config = Some("bad.toml".into())).unwrap_err(),
        open(|options| options.config = Some("absent.toml".into())).unwrap_err(),
        open(|_| {}).unwrap().release().await.unwrap_err(),
    ];
    assert!(!format!("{errors:?}").contains("s3cret"));
    assert_eq!(
        errors.map(|error| (error.kind(), error.exit_code())),
        [
            (ErrorKind::Usage, 2),
            (ErrorKind::Config, 2),
            (ErrorKind::Path, 2),
            (ErrorKind::Git, 3)
        ]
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
