//! Where an image went that its vendor moved, and whether the new name may be written.

use super::{Contents, Failure, Requirements, Snapshot};
use crate::config::{Departure, Policy, VendorMove};
use crate::extract::{Pin, ReferenceKind, Renaming};
use crate::image::{Digest, ImageRef, Repository, Tag};

/// More moves in a row than this run in a circle.
const MAX_CHAIN: usize = 8;

pub const FROZEN: &str = "the copy is frozen, and gets no more security fixes";

/// A dead reference that a built-in row explains.
pub struct Abandoned {
    /// The rows that were followed. There is at least one.
    pub moves: Vec<&'static VendorMove>,
    pub successor: Result<Successor, Obstacle>,
}

/// The same image under its new name, which anyone can pull.
pub struct Successor {
    pub image: ImageRef,
    pub digest: Digest,
}

/// Why there is no successor.
#[derive(Debug, PartialEq, Eq)]
pub enum Obstacle {
    NoneKnown,
    /// The tag means something else in this repository.
    OtherContent(Repository),
    Absent(ImageRef),
    Broken(ImageRef, String),
    /// Its registry gave no answer.
    Unverified(ImageRef, Failure),
}

/// Why a successor may not be written at one place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WriteObstacle {
    Refuses,
    MayRefuse,
    MayAddHost,
    /// A selector or a template spells the old name, or a variable holds one word of it.
    NameIsNeeded,
}

/// The row for `image`, whether it is dead or not. A project knows better where its own images are.
pub fn vendor_move(image: &ImageRef, policy: &Policy) -> Option<Departure> {
    let departure = policy.moves.by_vendor(&image.repository)?;
    (!policy.is_ours(&image.repository)).then_some(departure)
}

/// Whether `image` is to be repaired if it is dead.
pub fn may_be_repaired(image: &ImageRef, policy: &Policy) -> bool {
    vendor_move(image, policy).is_some_and(|one| one.new.is_some() && !one.row.redirects)
}

impl Abandoned {
    /// `None` unless a row covers `image` and its registry says that it is gone. An outage is no such word.
    pub fn of(
        image: &ImageRef,
        kind: ReferenceKind,
        policy: &Policy,
        snapshot: &Snapshot,
    ) -> Option<Self> {
        vendor_move(image, policy)?;
        if !is_dead(image, snapshot) {
            return None;
        }
        let mut moves = Vec::new();
        let successor = follow(image, &mut moves, policy, snapshot)
            .and_then(|new| confirm(new, kind, snapshot));
        Some(Self { moves, successor })
    }

    /// What happened, a line for each fact.
    pub fn story(&self) -> Vec<String> {
        self.moves
            .iter()
            .flat_map(|row| row.story_and_source())
            .collect()
    }

    pub fn advice(&self) -> impl Iterator<Item = String> {
        self.moves.iter().filter_map(|row| row.advice.clone())
    }

    pub fn is_frozen(&self) -> bool {
        self.moves.iter().any(|row| row.is_frozen)
    }

    /// Why `new` may not be written where `found` is.
    pub fn write_obstacle(&self, found: &Pin, new: &ImageRef) -> Option<WriteObstacle> {
        let is_guarded = self.moves.iter().any(|row| row.is_guarded);
        let gains_host = Repository::written_host(found.text()).is_none()
            && Repository::written_host(new.repository.spelled_like(found.text())).is_some();
        match found.renaming {
            _ if found.is_selected => Some(WriteObstacle::NameIsNeeded),
            Renaming::Refused if is_guarded => Some(WriteObstacle::Refuses),
            Renaming::Unknown if is_guarded => Some(WriteObstacle::MayRefuse),
            Renaming::Free => None,
            _ => gains_host.then_some(WriteObstacle::MayAddHost),
        }
    }
}

/// Many registries deny what they no longer have.
fn is_dead(image: &ImageRef, snapshot: &Snapshot) -> bool {
    matches!(
        snapshot.digest(image),
        Err(Failure::Missing | Failure::Denied(_))
    )
}

/// The last name of the chain that starts at the dead `image`. Adds each row on the way to `moves`.
fn follow(
    image: &ImageRef,
    moves: &mut Vec<&'static VendorMove>,
    policy: &Policy,
    snapshot: &Snapshot,
) -> Result<ImageRef, Obstacle> {
    let mut current = image.clone();
    while let Some(departure) = policy.moves.by_vendor(&current.repository)
        && is_dead(&current, snapshot)
    {
        moves.push(departure.row);
        let new = departure
            .new
            .filter(|_| moves.len() <= MAX_CHAIN)
            .ok_or(Obstacle::NoneKnown)?;
        // A digest alone names the same content anywhere.
        let tag = if image.implies_latest() {
            Some(Tag::latest())
        } else {
            image.tag.clone()
        };
        if tag.is_some_and(|tag| !departure.row.holds_for(&tag)) {
            return Err(Obstacle::OtherContent(new));
        }
        current = current.renamed(policy.moves.destination(&new).unwrap_or(new));
    }
    Ok(current)
}

/// Succeeds if a stranger can pull `image` by its digest and by its tag.
fn confirm(
    image: ImageRef,
    kind: ReferenceKind,
    snapshot: &Snapshot,
) -> Result<Successor, Obstacle> {
    let obstacle = |failure| match failure {
        Failure::Unknown(_) => Obstacle::Unverified(image.clone(), failure),
        Failure::Missing | Failure::Denied(_) => Obstacle::Absent(image.clone()),
    };
    let tagged = image
        .tag
        .as_ref()
        .map(|tag| snapshot.digest(&ImageRef::tagged(&image.repository, tag)));
    let digest = snapshot.digest(&image).map_err(obstacle)?;
    tagged.transpose().map_err(obstacle)?;

    let contents = Contents::of(snapshot, &image.repository);
    let defects = [
        contents.wrong_type(&digest, kind),
        contents.defect(&digest, kind, &Requirements::default()),
    ];
    for defect in defects {
        if let Some(defect) = defect.map_err(|failure| obstacle(failure.of_follow_up()))? {
            return Err(Obstacle::Broken(image, defect));
        }
    }
    snapshot
        .serves_strangers(&image.repository)
        .map_err(obstacle)?;
    Ok(Successor { image, digest })
}

impl Obstacle {
    pub fn text(&self) -> String {
        match self {
            Self::NoneKnown => "it has no successor that is safe to write".into(),
            Self::OtherContent(new) => {
                format!("this tag would not mean the same at `{new}`; choose a version there")
            }
            Self::Absent(new) => {
                format!("`{new}` is not served either; choose another version or image")
            }
            Self::Broken(new, defect) => format!("`{new}` resolves, but {defect}"),
            Self::Unverified(new, _) => format!("`{new}` could not be verified; try again"),
        }
    }
}

impl WriteObstacle {
    pub fn text(self) -> String {
        let waiver = format!(
            "unless `{}` is true, which switches a safeguard off and is left to you",
            Renaming::WAIVER.join(".")
        );
        match self {
            Self::Refuses => format!("the chart refuses that name {waiver}"),
            Self::MayRefuse => format!(
                "no chart was seen to use this value, and the vendor's charts refuse that name {waiver}"
            ),
            Self::NameIsNeeded => "other text may depend on the old name, so change it by hand; in a kustomization, with `newName`".into(),
            Self::MayAddHost => {
                "a chart or a variable may put a registry before this name, so set the registry by hand"
                    .into()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Moves;
    use crate::plan::Fact;

    #[test]
    fn a_chain_goes_on_while_its_names_are_dead_and_a_circle_ends() {
        let row = |old: &str, new: &str| {
            format!(
                "[[move]]\nto = {{ '{old}' = '{new}' }}\nstory = '{old}'\ndate = ''\nsource = ''\n"
            )
        };
        let mut policy = Policy::default();
        policy.moves = Moves::of_vendors(
            &[
                row("a.io", "b.io"),
                row("b.io", "c.io"),
                row("c.io", "a.io"),
            ]
            .concat(),
        );
        let image = |host: &str| format!("{host}/x:1").parse::<ImageRef>().unwrap();
        let last_name = |living: &str| {
            let mut snapshot = Snapshot::default();
            for host in ["a.io", "b.io", "c.io"] {
                let answer = (host == living)
                    .then(|| Digest::of(b""))
                    .ok_or(Failure::Missing);
                snapshot.learn(Fact::Digest(image(host), answer));
            }
            follow(&image("a.io"), &mut Vec::new(), &policy, &snapshot)
        };
        assert_eq!(last_name("b.io"), Ok(image("b.io")));
        assert_eq!(last_name("c.io"), Ok(image("c.io")));
        assert_eq!(last_name(""), Err(Obstacle::NoneKnown));
    }
}
