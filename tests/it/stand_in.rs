//! An independent client sees the same images in the embedded registry as in the real one.

use crate::support::*;

fn skopeo_raw(registry: &Registry, reference: &str, login: bool) -> Option<Vec<u8>> {
    let project = Project::without_git();
    let mut command = project.command("skopeo");
    command
        .args(["inspect", "--raw", "--tls-verify=false"])
        .args(login.then(|| format!("--creds={USER}:{PASSWORD}")));
    let output = command
        .arg(format!("docker://{}/{reference}", registry.host()))
        .output()
        .unwrap();
    output.status.success().then_some(output.stdout)
}

#[test]
fn skopeo_reads_what_was_seeded() {
    let Some(_) = tool("skopeo") else { return };
    on_both(|registry| {
        for media_type in MEDIA_TYPES {
            let image = Image::of_type(media_type, "app");
            registry.push("acme/app", "v1", &image);
            assert_eq!(
                skopeo_raw(registry, "acme/app:v1", false),
                Some(image.bytes),
                "{media_type}"
            );
        }
        assert_eq!(skopeo_raw(registry, "acme/app:v2", false), None);
        assert_eq!(registry.count("GET", "/manifests/v1"), 4);
    });
}

#[test]
fn skopeo_needs_the_login_for_a_private_image() {
    let Some(_) = tool("skopeo") else { return };
    let embedded = [Auth::Basic, Auth::Token].map(|auth| {
        Registry::with(Behaviour {
            auth,
            ..Behaviour::default()
        })
    });
    for registry in embedded
        .into_iter()
        .chain(secured_distribution().map(|(registry, _)| registry))
    {
        registry.seed("acme/private", ["v1"]);
        assert_eq!(skopeo_raw(&registry, "acme/private:v1", false), None);
        assert_eq!(
            skopeo_raw(&registry, "acme/private:v1", true),
            registry.manifest("acme/private", "v1")
        );
    }
}
