//! What the kinds and keys of Kubernetes objects say, for the readers of whole and of broken YAML alike.

pub fn is_workload(kind: &str) -> bool {
    matches!(
        kind,
        "Pod"
            | "Deployment"
            | "DaemonSet"
            | "StatefulSet"
            | "ReplicaSet"
            | "ReplicationController"
            | "Job"
            | "CronJob"
    )
}

/// `containers`, `initContainers`, `extraContainers` and so on.
pub fn lists_containers(key: &str) -> bool {
    key.ends_with("containers") || key.ends_with("Containers") || key == "sidecars"
}

/// Whether the containers in an object of `kind` are patterns that others must match.
pub fn is_policy(kind: &str) -> bool {
    kind.ends_with("Policy")
}

/// Whether the controller of `kind` tags its images itself, as a system-upgrade `Plan` does with its `version`.
pub fn supplies_tags(kind: &str) -> bool {
    kind == "Plan"
}

/// Whether the values under `key`, in an object of `kind`, are secrets. One that has the shape of a
/// reference would be printed, and sent to a registry as a tag.
pub fn holds_secrets(kind: &str, key: &str) -> bool {
    key == "stringData" || key == "secretGenerator" || (kind == "Secret" && key == "data")
}
