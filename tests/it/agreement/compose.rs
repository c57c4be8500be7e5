//! Compose's interpolation, over `.env` files in each of their spellings.

use super::{Reading, Tally, images_in, pick, rng};
use crate::support::{Project, tool};

/// `N` is the variable of one service.
const SETTINGS: &[&str] = &[
    "",
    "# N=off",
    "N=",
    "N=v1",
    "N = v2",
    "export N=v3",
    "N: v4",
    "N=\"v5\"",
    "N='v6'",
    "N=v7 # why",
    "N=\"v8\" # why",
    "N=v9#9",
    "N=${BASE}",
    "N=$BASE.1",
    "N=\"${BASE}-a\"",
    "N='${BASE}'",
    "N=${UNSET:-v10}",
    "N=old\nN=new",
    "N=v11\r",
    "  N=v12  ",
    "N=\"\"",
    "N=a b",
    "N=${LATER}",
    "N",
    "TEXT_N=\"a\nN=quoted\n\"",
    "N=v13\t# why",
];
const USES: &[&str] = &[
    "$N",
    "${N}",
    "${N:-d}",
    "${N-d}",
    "${N:+p}",
    "${N+p}",
    "${N:-${BASE}}",
    "${UNSET:-${N:-d}}",
    "${BASE:?why}${N-d}",
    "$${N}",
];

#[test]
fn variables_are_filled_in_as_in_compose() {
    let Some(compose) = tool("docker-compose") else {
        return;
    };
    let (project, mut rng) = (Project::without_git(), rng());
    let (mut env, mut file) = ("BASE=b1\n".to_owned(), "services:\n".to_owned());
    let mut cases = Vec::new();
    let variable = regex::Regex::new(r"N\b").unwrap();
    for number in 0..400 {
        let named = |form: &str| {
            variable
                .replace_all(form, format!("TAG{number}"))
                .into_owned()
        };
        let (setting, used) = (named(pick(&mut rng, SETTINGS)), named(pick(&mut rng, USES)));
        env += &format!("{setting}\n");
        file += &format!("  s{number}:\n    image: quay.io/a/s{number}:x{used}\n");
        cases.push(format!("{setting:?} in {used}"));
    }
    project
        .write(".env", env + "LATER=late\n")
        .write("compose.yaml", file);

    let output = project.command(compose).arg("config").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let theirs = images_in(&output.stdout);
    let rows = project.tagbuoy("list").json().array("references");
    let mut tally = Tally::default();
    for (number, case) in cases.iter().enumerate() {
        let name = format!("quay.io/a/s{number}:");
        let image = theirs
            .iter()
            .find(|image| image.starts_with(&name))
            .unwrap();
        let ours = rows
            .iter()
            .filter(|row| row["text"].as_str().unwrap().starts_with(&name));
        let ours = Reading::of(ours);
        // Only the shell that runs Compose can tell what an unset variable is, and `$` is in no name.
        if ours.has_unresolved
            && ours.resolved.is_empty()
            && (image.ends_with(":x") || image.contains('$'))
        {
            continue;
        }
        tally.judge(case, image, &ours);
    }
    tally.assert_agreed(200);
}
