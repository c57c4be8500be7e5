//! A secret that has the shape of a reference is neither printed nor sent to a registry.

use super::*;

const VALUES: &str = "  IMAGE_PULL_LOGIN: bots/ci:s3cret\n  dsn: db.acme.io/app:1.2.3-s3cret\n  \
                      own: ghcr.io/acme/app:s3cret\n  file: |\n    image: bots/ci:s3cret\n";

#[test]
fn secrets_are_no_references() {
    let secret = |key: &str| format!("apiVersion: v1\n{key}:\n{VALUES}kind: Secret\n");
    let variables = "env:\n- {name: IMAGE_PULL_LOGIN, value: 'bots/ci:s3cret'}\n\
                     - {name: DB_PASSWORD, value: 'db.acme.io/app:1.2.3-s3cret'}\n";
    for (path, text) in [
        ("a.yaml", secret("stringData")),
        ("a.yaml", secret("data")),
        ("a.yaml", secret("stringData") + "\tbroken: [\n"),
        ("a.yaml.j2", format!("{{% if a %}}\n{}", secret("data"))),
        ("templates/a.yaml", secret("stringData") + "a: {{ 1 }}\n"),
        ("README.md", format!("```yaml\n{}```\n", secret("data"))),
        (
            "kustomization.yaml",
            "secretGenerator:\n- literals: [dsn=db.acme.io/app:1.2.3-s3cret]\n".into(),
        ),
        ("a.yaml", variables.into()),
        (".env", "TOKEN=registry.acme.io/a:1.2-s3cret\n".into()),
    ] {
        let project = Project::with(&[
            (path, &text),
            ("Chart.yaml", "name: a"),
            ("pod.yaml", &pod(DEAD)),
            ("tagbuoy.toml", "images = [\"ghcr.io/acme/app\"]"),
        ]);
        let registry = Registry::start();
        let outcome = project.tagbuoy("check -v").against(&registry).json();
        assert_eq!(outcome.rows("references", "text"), [DEAD], "{text}");
        outcome.never_says("s3cret");
        assert_eq!(registry.count("HEAD", "s3cret"), 0, "{text}");
    }
}

#[test]
fn an_image_that_handles_secrets_is_still_found() {
    let text = format!("kind: ConfigMap\napiVersion: v1\ndata:\n  tokenRefresherImage: {DEAD}\n");
    assert_eq!(verdict(&[("a.yaml", &text)]), "error");
}
