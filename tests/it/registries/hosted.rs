//! Models of the hosted registries, from their published behaviour.

use super::with_tokens;
use crate::support::*;

fn pages(default: Option<usize>, most: Option<usize>, link: Link) -> Paging {
    Paging {
        default,
        most,
        link,
        ..Paging::default()
    }
}

fn ecr_pages() -> Paging {
    Paging {
        refuses_more: true,
        creation_order: true,
        ..pages(Some(100), Some(1000), Link::OpaqueLast)
    }
}

pub fn ghcr() -> Behaviour {
    Behaviour {
        denial: Denial::NoToken(403),
        hides_absence: true,
        bad_login: Some(403),
        challenge_scope: Some("repository:user/image:pull"),
        paging: Paging {
            creation_order: true,
            ..pages(Some(100), Some(1000), Link::ZeroSize)
        },
        ..with_tokens()
    }
}

pub fn docker_hub() -> Behaviour {
    Behaviour {
        hides_absence: true,
        token_lifetime: Some(300),
        immutable: Some((403, "DENIED", "the tag is immutable")),
        ..with_tokens()
    }
}

pub fn registry_k8s_io() -> Behaviour {
    Behaviour {
        redirects: true,
        read_only: true,
        ..Behaviour::default()
    }
}

pub fn quay() -> Behaviour {
    Behaviour {
        hides_absence: true,
        paging: Paging::pages_of(100, Link::Cursor),
        immutable: Some((409, "TAG_IMMUTABLE", "the tag cannot be changed")),
        ..with_tokens()
    }
}

pub fn ecr() -> Behaviour {
    Behaviour {
        auth: Auth::Basic,
        no_digest_on: &["GET"],
        paging: ecr_pages(),
        immutable: Some((
            400,
            "TAG_INVALID",
            "the image tag already exists and the repository is immutable",
        )),
        ..Behaviour::default()
    }
}

pub fn ecr_public() -> Behaviour {
    Behaviour {
        challenge_scope: Some("aws"),
        no_digest_on: &["GET"],
        paging: ecr_pages(),
        ..with_tokens()
    }
}

pub fn artifact_registry() -> Behaviour {
    Behaviour {
        denial: Denial::NoToken(403),
        paging: pages(None, None, Link::Unpaged),
        immutable: Some((
            400,
            "MANIFEST_INVALID",
            "the repository has enabled tag immutability",
        )),
        ..with_tokens()
    }
}

pub fn acr() -> Behaviour {
    Behaviour {
        denial: Denial::NoToken(401),
        hides_absence: true,
        oauth_field: true,
        paging: pages(Some(100), Some(1000), Link::Last),
        immutable: Some((
            405,
            "REGISTRY_DISALLOWED_OPERATION",
            "The operation is disallowed on this image.",
        )),
        ..with_tokens()
    }
}

pub fn gitlab() -> Behaviour {
    Behaviour {
        denial: Denial::NoToken(403),
        paging: pages(None, None, Link::Unpaged),
        immutable: Some((401, "IMMUTABLE_TAG", "the tag is protected")),
        ..with_tokens()
    }
}

pub fn harbor() -> Behaviour {
    Behaviour {
        not_found_code: Some("NOT_FOUND"),
        immutable: Some((412, "PRECONDITION", "the tag is configured as immutable")),
        ..with_tokens()
    }
}

pub fn artifactory() -> Behaviour {
    Behaviour {
        denial: Denial::Forbidden,
        paging: Paging::pages_of(500, Link::WrongPath),
        immutable: Some((403, "DENIED", "No permission to overwrite manifest")),
        ..with_tokens()
    }
}
