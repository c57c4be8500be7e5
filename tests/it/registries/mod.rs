//! How the binary talks to registries.

mod connections;
mod credentials;
mod hosted;
mod misses;
mod paging;
mod proxies;
mod pullable;
mod resolve;
mod retries;
mod secrets;
mod statuses;
mod strangers;
mod suite;
mod tokens;

use crate::support::*;

const APP: &str = "registry.acme.internal/acme/app";
const PRIVATE: &str = "registry.acme.internal/acme/private";

/// A project whose one file is a pod with these images.
fn pod_with<T: AsRef<str>>(images: impl IntoIterator<Item = T>) -> Project {
    let mut pod =
        "apiVersion: v1\nkind: Pod\nmetadata: {name: app}\nspec:\n  containers:\n".to_owned();
    pod.extend(
        images
            .into_iter()
            .enumerate()
            .map(|(n, image)| format!("    - name: c{n}\n      image: {}\n", image.as_ref())),
    );
    let project = Project::without_git();
    project.write("pod.yaml", pod);
    project
}

/// Seeds `tags` tags in each of `repositories` repositories, and returns their references.
fn seed_many(registry: &Registry, repositories: usize, tags: usize) -> Vec<String> {
    let references: Vec<_> = (0..repositories)
        .flat_map(|r| (0..tags).map(move |t| format!("{APP}{r}:build{t}")))
        .collect();
    references
        .iter()
        .for_each(|reference| registry.seed_reference(reference));
    references
}

fn with_tokens() -> Behaviour {
    Behaviour {
        auth: Auth::Token,
        ..Behaviour::default()
    }
}

/// A registry with `APP:v1` and `PRIVATE:v1`.
fn registry_with(behaviour: Behaviour) -> Registry {
    let registry = Registry::with(behaviour);
    registry.seed(APP, ["v1"]);
    registry.seed(PRIVATE, ["v1"]);
    registry
}

/// Checks `repository:v1` alone.
fn check_v1(repository: &str, registry: &Registry, options: &str) -> Outcome {
    pod_with([format!("{repository}:v1")])
        .tagbuoy(&format!("check {options}"))
        .against(registry)
        .json()
}
