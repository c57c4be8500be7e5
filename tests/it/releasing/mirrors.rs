//! One image under several names.

use super::*;

const MIRROR: &str = "quay.io/mirror/ccm";

#[test]
fn mirrors_are_own_images_and_are_compared() {
    on_both(|registry| {
        let config = format!("images = [{{ name = \"{CCM}\", mirrors = [\"{MIRROR}\"] }}]");
        let project = Project::with(&[
            ("tagbuoy.toml", &config),
            ("a.yaml", &pod(&format!("{MIRROR}:v2.5.0"))),
        ]);
        let push =
            |name: &str, tag: &str, label: &str| registry.push(name, tag, &Image::new(label));
        for name in [CCM, MIRROR] {
            push(name, "v2.5.0", "first");
        }
        let run = |args: &str| project.tagbuoy(args).against(registry).json();
        run(&format!("publish --image {CCM}")).exits(0);
        assert_floats(registry, MIRROR, "v2.5", "v2.5.0");
        assert_eq!(
            run("rewrite").exits(0).rows("edits", "to"),
            [format!("{MIRROR}:v2.5")]
        );
        run("audit --strict").exits(0);

        push(CCM, "v2.5.1", "second");
        run("publish").exits(0);
        let outcome = run("audit")
            .exits(1)
            .says(&format!("crane copy {CCM}:v2.5.1 {MIRROR}:v2.5.1"));
        assert_eq!(outcome.rules(), ["mirror-differs"]);
        assert_eq!(registry.digest(MIRROR, "v2.5.1"), None);

        push(MIRROR, "v2.5.1", "built again");
        run("publish").exits(0);
        assert_eq!(
            run("audit").exits(1).says("another digest").rules(),
            ["mirror-differs"]
        );
    });
}
