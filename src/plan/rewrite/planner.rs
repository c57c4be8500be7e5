//! The change to one reference.

use super::draft::Tentative;
use super::skip::{self, Skip};
use super::target::{self, Target};
use super::{Change, Request, SkipReason, conflicts, prepare, repair, spell};
use crate::config::{OwnImage, Policy, Style};
use crate::extract::{OtherUse, Pin, ReferenceKind, Role};
use crate::finding::{Finding, Rule};
use crate::image::{Digest, ImageRef, Repository};
use crate::judge::{Evidence, Verdict};
use crate::plan::catalog::Catalog;
use crate::plan::contents::Contents;
use crate::plan::{BranchLine, Failure, Goal, successor};
use crate::source::{Edit, Place};

/// How far apart a doc's "before" and "after" may lie, in lines.
const NEAR_LINES: usize = 12;

pub struct Planner<'a> {
    pub request: &'a Request<'a>,
    pub policy: &'a Policy,
    pub catalog: Catalog<'a>,
}

/// `None` for a reference that is right, or none of our business.
type Outcome<'o> = Result<Option<Tentative<'o>>, Skip>;

/// What an own image is to be put on.
#[derive(Clone, Copy)]
enum Aim<'a> {
    Line(BranchLine),
    /// In the image's style.
    Release(&'a Goal),
    /// By its exact tag, whatever the style.
    Exactly(&'a Goal),
}

impl Planner<'_> {
    pub fn change<'o>(&self, found: &'o Pin, verdict: Verdict) -> Outcome<'o> {
        let Some(image) = found.image() else {
            let mut own = self.policy.images();
            if own.any(|own| found.text().contains(own.repository.familiar())) {
                return Err(SkipReason::Unresolved.into());
            }
            return Ok(None);
        };
        if self.request.preparation.is_none() && successor::may_be_repaired(image, self.policy) {
            return self.repair(found, image, verdict);
        }
        let name = self.final_name(&image.repository);
        let aim =
            self.own(&image.repository, &name)
                .and_then(|own| match self.request.preparation {
                    Some(preparation) => Some(Aim::Release(&preparation.goal)),
                    None => self
                        .request
                        .inventory
                        .revision
                        .line(own.component)
                        .ok()
                        .map(Aim::Line),
                });
        // A release's commit holds that release alone, and no move of another project's image.
        let is_moving = self.request.preparation.is_none()
            && self.policy.moves.destination(&image.repository).is_some();
        if aim.is_none() && !is_moving {
            return Ok(None);
        }
        match verdict.held_by() {
            // Nobody chose a tag that does not exist, and a move changes no version.
            Some(Evidence::SatOut) if self.is_dead(found, image) => {}
            Some(Evidence::SatOut)
                if is_moving && matches!(found.file.role, Role::Deploy | Role::Sample) =>
            {
                return self.aim(found, image, None);
            }
            Some(evidence) => return Err(SkipReason::Held(evidence).into()),
            None => {}
        }
        if is_moving && self.is_beside_new_name(found, &name) {
            return Err(SkipReason::BesideNewName.into());
        }
        if let (Some(Aim::Release(goal)), Some(own)) = (aim, self.own(&image.repository, &name))
            && !verdict.is_overruled_to_live()
            && self.catalog.is_discontinued(
                own,
                target::written_tag(image),
                &goal.version,
                self.policy,
            )
        {
            return Err(SkipReason::Discontinued.into());
        }
        self.aim(found, image, aim)
    }

    /// What is not live is not even looked up, so that no outage of a stranger's registry fails a run for it.
    fn repair<'o>(&self, found: &'o Pin, image: &'o ImageRef, verdict: Verdict) -> Outcome<'o> {
        if !verdict.is_live() || verdict.spared_by().is_some() {
            return Ok(None);
        }
        let Some(change) = repair::change(found, image, self.policy, self.catalog.snapshot)? else {
            return Ok(None);
        };
        if change
            .to
            .parse()
            .is_ok_and(|new: ImageRef| self.is_beside_new_name(found, &new.repository))
        {
            return Err(SkipReason::BesideNewName.into());
        }
        self.require_writable(found, &change.edits)?;
        Ok(Some(Tentative {
            found,
            repository: &image.repository,
            change,
            old: None,
            new: None,
            is_floating: false,
            warning: None,
        }))
    }

    fn is_dead(&self, found: &Pin, image: &ImageRef) -> bool {
        found.file.role == Role::Deploy
            && self.catalog.snapshot.digest(image) == Err(Failure::Missing)
    }

    /// Whether a doc shows `found` next to an image called `name`, as a guide to a move does.
    fn is_beside_new_name(&self, found: &Pin, name: &Repository) -> bool {
        let pins = &self.request.inventory.pins;
        let Place { path, line, .. } = &found.place;
        let first = pins
            .partition_point(|pin| (&pin.place.path, pin.place.line + NEAR_LINES) < (path, *line));
        let mut near = pins[first..]
            .iter()
            .take_while(|pin| pin.place.path == *path && pin.place.line <= line + NEAR_LINES);
        found.file.is_doc()
            && near.any(|pin| pin.image().is_some_and(|image| image.repository == *name))
    }

    /// Puts a reference that is not live on the release that the live ones move to.
    pub fn follow<'o>(&self, found: &'o Pin, release: &Goal) -> Outcome<'o> {
        match found.image() {
            Some(image) => self.aim(found, image, Some(Aim::Exactly(release))),
            None => Ok(None),
        }
    }

    /// The name after any promotion or move.
    fn final_name(&self, repository: &Repository) -> Repository {
        let promoted = self.policy.promoted(repository).unwrap_or(repository);
        self.policy
            .moves
            .destination(promoted)
            .unwrap_or(promoted.clone())
    }

    /// An own image may be listed under its old name or its new one.
    fn own<'n>(&'n self, written: &Repository, name: &'n Repository) -> Option<OwnImage<'n>> {
        let own = self
            .policy
            .own(name)
            .or(self.policy.own_or_promoted(written))?;
        Some(OwnImage {
            repository: name,
            ..own
        })
    }

    fn aim<'o>(&self, found: &'o Pin, image: &'o ImageRef, aim: Option<Aim>) -> Outcome<'o> {
        let name = self.final_name(&image.repository);
        let own = self.own(&image.repository, &name);
        let is_staged = self.policy.promoted(&image.repository).is_some();
        let renamed = Target {
            image: image.renamed(name.clone()),
            release: None,
            is_pending: false,
        };
        let mut wanted = renamed;
        if let (Some(own), Some(aim)) = (own, aim) {
            let target = self.target(found, &wanted.image, own, aim, is_staged);
            match target
                .and_then(|target| spell::edits(found, image, &target.image).map(|_| target))
            {
                Ok(target) => wanted = target,
                // Its tag stays, but its registry still moves.
                Err(Skip::Left(_) | Skip::Unreleased(_))
                    if name != image.repository && !is_staged => {}
                Err(Skip::Left(SkipReason::FixedName)) if is_staged => {
                    return Err(prepare::still_staged(image, &name));
                }
                Err(skip) => return Err(skip),
            }
        }

        let mut edits = spell::edits(found, image, &wanted.image)?;
        if edits.is_empty() {
            return Ok(None);
        }
        self.require_writable(found, &edits)?;
        if found.other_use() == Some(OtherUse::Image) && wanted.image.tag != image.tag {
            let message = format!(
                "the variable that holds the tag of `{image}` is another project's tag too"
            );
            return Err(Skip::blocked(conflicts::refusal(message)));
        }
        let is_floating = own.is_some_and(|own| {
            own.component
                .minor_channel(target::written_tag(&wanted.image))
                .is_some()
        });
        let mut digest = None;
        let mut warning = None;
        if !wanted.is_pending {
            let confirmed = self.confirm(&wanted.image, found.kind)?;
            if let Some(own) = own
                && self.request.preparation.is_none()
            {
                warning =
                    target::vet_floating(image, &wanted.image, &confirmed, own, &self.catalog)?;
            }
            digest = Some(confirmed);
        }
        if let Some(idle) = found.idle_digest()
            && wanted.image.tag != image.tag
        {
            let digest = digest
                .as_ref()
                .ok_or_else(|| prepare::no_digest_yet(&wanted.image))?;
            edits.extend(idle.replace(0..idle.as_str().len(), digest.as_str()));
            edits.sort();
        }
        Ok(Some(Tentative {
            found,
            repository: &image.repository,
            change: Change {
                is_pending: wanted.is_pending,
                moves: Vec::from_iter(
                    self.policy
                        .moves
                        .by_vendor(&image.repository)
                        .map(|one| one.row)
                        .filter(|row| row.redirects),
                ),
                ..Change::new(found, edits, digest)
            },
            old: own.and_then(|own| own.component.version_of(target::written_tag(image))),
            new: wanted.release,
            is_floating,
            warning,
        }))
    }

    fn target(
        &self,
        found: &Pin,
        image: &ImageRef,
        own: OwnImage,
        aim: Aim,
        is_staged: bool,
    ) -> Result<Target, Skip> {
        // What must name an exact release has no room for a digest either.
        let needs_release = found.needs_release();
        let is_exact =
            matches!(aim, Aim::Exactly(_)) || (needs_release && found.spare_digest().is_none());
        let style = match own.style {
            Style::Floating if needs_release || !own.is_named_by_line() => Style::Patch,
            Style::Digest if takes_no_digest(found) => Style::Patch,
            _ if is_exact => Style::Patch,
            style => style,
        };
        let styled = OwnImage { style, ..own };
        match aim {
            Aim::Line(BranchLine::Default) if is_staged => Err(SkipReason::Staging.into()),
            Aim::Line(branch) => {
                if needs_release
                    && own.is_named_by_line()
                    && !is_staged
                    && target::is_on_line(image, own, branch, &self.catalog)
                {
                    return Ok(Target {
                        image: image.clone(),
                        release: None,
                        is_pending: false,
                    });
                }
                target::on_line(image, styled, branch, is_staged, &self.catalog)
            }
            Aim::Release(goal) | Aim::Exactly(goal) => {
                let bumps = self
                    .request
                    .preparation
                    .map_or(&[][..], |preparation| &preparation.bumps);
                let mut target = prepare::at_release(
                    image,
                    found.followed_as(),
                    styled,
                    goal,
                    bumps,
                    is_staged,
                    &self.catalog,
                )?;
                // Only `--to` writes what the registry has not confirmed.
                target.is_pending &= self.request.preparation.is_some();
                Ok(target)
            }
        }
    }

    fn require_writable(&self, found: &Pin, edits: &[Edit]) -> Result<(), SkipReason> {
        let Self {
            request, policy, ..
        } = self;
        for file in edits.iter().map(|edit| &edit.spot.path) {
            if !request.may_edit(file) {
                return Err(SkipReason::Workflow);
            }
            let is_kept = !request.selects(file)
                || policy.exclude.matches(file)
                || policy.history.matches(file)
                || file.archive().is_some();
            if *file != found.place.path && is_kept {
                return Err(SkipReason::TagElsewhere);
            }
        }
        Ok(())
    }

    /// The digest of `wanted`, if it may be written.
    fn confirm(&self, wanted: &ImageRef, artifact: ReferenceKind) -> Result<Digest, Skip> {
        let name = ImageRef {
            digest: None,
            ..wanted.clone()
        };
        if self.request.unconfirmed.contains(&name) {
            let message = format!("`{name}` was not confirmed, so this image was not rewritten");
            let help = "mend what stopped its publishing, and run again";
            return Err(Skip::blocked(
                Finding::new(Rule::Unverified, message)
                    .about(&name)
                    .with_help(help),
            ));
        }
        let snapshot = self.catalog.snapshot;
        let unanswered = |failure: Failure| Skip::blocked(skip::edits_left_out(&failure, wanted));
        let digest = snapshot.digest(wanted).map_err(unanswered)?;
        let defect = Contents::of(snapshot, &wanted.repository).wrong_type(&digest, artifact);
        let Some(defect) = defect.map_err(|failure| unanswered(failure.of_follow_up()))? else {
            return Ok(digest);
        };
        let message = format!(
            "`{wanted}` resolves, but {defect}, so the edits that lead to it were left out"
        );
        let help = "push the image under that tag, or add the release to `skip-releases`";
        Err(Skip::blocked(
            Finding::new(Rule::Broken, message)
                .about(wanted)
                .with_help(help),
        ))
    }
}

/// Whether a digest would have to follow the tag in a variable that has other uses.
pub fn takes_no_digest(found: &Pin) -> bool {
    found.other_use().is_some()
        && found.spare_digest().is_none()
        && found.image().is_some_and(|image| image.digest.is_none())
}
