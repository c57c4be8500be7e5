//! Which mentions of the old version move in one file.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::downloads::Downloads;
use super::labels::{self, Objects};
use super::links::{self, Cloned};
use super::mention::{self, Mention};
use super::past::{self, Listings};
use super::{Bump, Identity, Plan, Pulled, Reach, Whose, charts, dependency};
use crate::config::Policy;
use crate::extract::{Kind, Role, Syntax};

use crate::plan::rewrite::{Change, Left, Request, SkipReason, Subject};
use crate::plan::treatment::{Reason, Treatment};
use crate::source::{Document, Edit, Mark, Place, Spot, TreePath};

/// Files that a package manager writes, where an equal number is somebody else's or has a checksum.
const LOCK_FILES: [&str; 7] = [
    "go.mod",
    "go.sum",
    "go.work",
    "go.work.sum",
    "npm-shrinkwrap.json",
    "modules.txt",
    "Package.resolved",
];

pub struct File<'a> {
    document: &'a Document,
    request: &'a Request<'a>,
    identity: &'a Identity,
    policy: &'a Policy,
    role: Role,
    /// Why its references are not live, if they are not.
    reason: Option<Reason>,
    /// Sorted.
    pulled: &'a [Pulled],
    /// The references that move here, as they were.
    moved: Vec<&'a str>,
    objects: OnceCell<Objects<'a>>,
    listings: OnceCell<Listings<'a>>,
}

impl<'a> File<'a> {
    pub fn new(
        document: &'a Document,
        request: &'a Request<'a>,
        pulled: &'a HashMap<&TreePath, Vec<Pulled>>,
        moved: &'a [Change],
        identity: &'a Identity,
        policy: &'a Policy,
    ) -> Self {
        let path = &document.path;
        let role = Kind::of(path).role;
        let occurrences = request.inventory.in_file(path);
        let lists_releases = Treatment::of_all(occurrences, policy)
            .iter()
            .any(|treatment| {
                treatment.is_own() && treatment.reason == Some(Reason::SeveralReleases)
            });
        let mut reason = Treatment::of_file(path, role, policy).reason;
        if lists_releases {
            reason = Some(Reason::SeveralReleases);
        }
        let here = moved.iter().filter(|change| change.place.path == *path);
        Self {
            document,
            request,
            identity,
            policy,
            role,
            reason,
            pulled: pulled.get(path).map_or(&[], Vec::as_slice),
            moved: here.map(|change| change.from.as_str()).collect(),
            objects: OnceCell::new(),
            listings: OnceCell::new(),
        }
    }

    pub fn plan(&self, bumps: &'a [Bump], plan: &mut Plan) {
        let path = &self.document.path;
        let bumps: Vec<&Bump> = bumps
            .iter()
            .filter(|bump| bump.is_everywhere() || bump.reach == Reach::Within(path.clone()))
            .collect();
        let mut mentions = mention::find(self.text(), &bumps);
        // The images have a plan of their own.
        mentions.retain(|mention| self.pulls(mention) < Some(Whose::OwnIgnored));
        let listed = self.listed_versions(&bumps);

        let mut downloads = Downloads::default();
        for mention in &mentions {
            let is_download = downloads.has(mention);
            let place = self.document.place(mention.start..mention.span.end);
            let from = self.text()[mention.start..mention.span.end].to_owned();
            match self.judge(mention, listed.contains(&mention.bump), is_download) {
                Ok(()) => {
                    downloads.add(mention, &self.identity.homes);
                    plan.changes.push(self.change(mention, from, place));
                }
                Err(reason) if mention.bump.is_everywhere() => plan.left.push(Left {
                    place,
                    text: from,
                    reason,
                }),
                Err(_) => {}
            }
        }
    }

    fn text(&self) -> &'a str {
        self.document.text.as_str()
    }

    fn pulls(&self, mention: &Mention) -> Option<Whose> {
        let after = self
            .pulled
            .partition_point(|piece| piece.span.start < mention.span.end);
        let around = self.pulled[..after]
            .iter()
            .rev()
            .take_while(|piece| piece.span.end > mention.span.start);
        around.map(|piece| piece.whose).max()
    }

    /// The bumps that every mention here follows, because `version-files` lists the file.
    fn listed_versions(&self, bumps: &[&'a Bump]) -> Vec<&'a Bump> {
        if !self.policy.version_files.matches(&self.document.path) {
            return Vec::new();
        }
        let names = |version: &str| mention::whole(self.text(), version).next().is_some();
        let (mut listed, exact): (Vec<&Bump>, Vec<&Bump>) = bumps
            .iter()
            .filter(|bump| bump.is_everywhere() && names(&bump.old))
            .partition(|bump| bump.is_of_development());
        if let Some(surest) = exact.first()
            && (surest.reach == Reach::Certain || !names(surest.new.version.as_str()))
        {
            listed.push(surest);
        }
        listed
    }

    fn judge(
        &self,
        mention: &Mention<'a>,
        is_listed: bool,
        is_download: bool,
    ) -> Result<(), SkipReason> {
        let path = &self.document.path;
        let mark = self.document.mark_at(mention.start);
        if mark == Some(Mark::Ignore) {
            return Err(SkipReason::Treatment(Reason::IgnoreComment));
        }
        if is_lock_file(path) || is_chart_index(self.document) {
            return Err(SkipReason::LockFile);
        }
        if self
            .pulls(mention)
            .map_or_else(|| self.is_foreign(mention), |whose| whose == Whose::Other)
        {
            return Err(SkipReason::OtherProject);
        }
        // The digest would be left behind.
        if mention.word_after().contains("@sha256:") || links::has_checksum(mention) {
            return Err(SkipReason::Pinned);
        }
        if mark != Some(Mark::Version) || !mention.bump.is_everywhere() {
            self.judge_unmarked(mention, is_listed, is_download)?;
        }
        if !self.request.may_edit(path) {
            return Err(SkipReason::Workflow);
        }
        Ok(())
    }

    fn judge_unmarked(
        &self,
        mention: &Mention<'a>,
        is_listed: bool,
        is_download: bool,
    ) -> Result<(), SkipReason> {
        if self.reason == Some(Reason::ListedAsHistory) {
            return Err(SkipReason::Treatment(Reason::ListedAsHistory));
        }
        let is_doc = self.role == Role::Doc;
        if past::is_dated(mention) || (is_doc && past::is_in_version_table(mention)) {
            return Err(SkipReason::Past);
        }
        let is_own_name = |name: &str| self.identity.is_own_name(name, self.policy);
        if is_listed && dependency::is_dependency(mention, &self.document.path, is_own_name) {
            return if self.decides_the_image(mention) {
                Ok(())
            } else {
                Err(SkipReason::OtherProject)
            };
        }
        if is_listed {
            return Ok(());
        }
        if let Some(source) = charts::pinned(mention).and_then(|pin| pin.source)
            && !self.identity.is_own_source(source, self.policy)
        {
            return Err(SkipReason::OtherProject);
        }
        match self.reason {
            _ if self.document.mark_at(mention.start) == Some(Mark::Live) => {}
            Some(Reason::Script) => return Err(SkipReason::Unlisted),
            Some(reason) => return Err(SkipReason::Treatment(reason)),
            None => {}
        }
        if !is_download && !self.decides_the_image(mention) {
            return Err(SkipReason::Unlisted);
        }
        if is_doc
            && self
                .listings
                .get_or_init(|| Listings::of(self.text()))
                .has(mention)
        {
            return Err(SkipReason::Past);
        }
        Ok(())
    }

    /// Whether `mention` has one of the forms that decide which release a reader gets.
    fn decides_the_image(&self, mention: &Mention<'a>) -> bool {
        let Identity { homes, .. } = self.identity;
        let path = &self.document.path;
        let is_own_name = |name: &str| self.identity.is_own_name(name, self.policy);
        if charts::is_own_field(mention) && path.name() == "Chart.yaml" {
            return self.identity.chart_at(path).is_some();
        }
        if links::is_checked_out(mention) {
            return match homes.last_clone(mention) {
                Some(cloned) => cloned == Cloned::Own,
                None => self.moves_image_from(&mention.bump.old),
            };
        }
        if homes.is_cloned_ref(mention) {
            return true;
        }
        if !mention.bump.is_everywhere() {
            return false;
        }
        if homes.is_in_link(mention) || self.pulls(mention) == Some(Whose::OwnArtifact) {
            return true;
        }
        if labels::is_version_label(mention) {
            let objects = self
                .objects
                .get_or_init(|| Objects::read(self.text(), self.pulled));
            let is_part = |name: &str| {
                homes
                    .names()
                    .any(|home| name.starts_with(&format!("{home}-")))
            };
            return objects.is_own(mention.start, is_own_name, is_part);
        }
        if charts::is_in_badge(mention) {
            return self
                .identity
                .chart_at(&path.folder().join("Chart.yaml"))
                .is_some();
        }
        if let Some(chart) = labels::labelled_chart(mention) {
            return is_own_name(chart);
        }
        if let Some(pin) = charts::pinned(mention) {
            return is_own_name(pin.name);
        }
        charts::revision_of(mention).is_some_and(|url| homes.is_own(url))
    }

    fn moves_image_from(&self, version: &str) -> bool {
        let names_it = |reference: &&str| mention::whole(reference, version).next().is_some();
        self.moved.iter().any(names_it)
    }

    /// A link into another repository, or the tag of a name such as `other/tool:` or `other/action@`.
    fn is_foreign(&self, mention: &Mention) -> bool {
        if self.identity.homes.is_in_foreign_link(mention) {
            return true;
        }
        let Some(name) = mention.word_before().strip_suffix([':', '@']) else {
            return false;
        };
        let is_ours = |segment: &str| {
            self.identity.is_own_name(segment, self.policy)
                || self
                    .identity
                    .homes
                    .names()
                    .any(|home| charts::is_named_after(segment, home))
        };
        let name = name.rsplit('=').next().unwrap_or(name);
        name.contains('/')
            && !name.contains(['$', '{', '}'])
            && !name.starts_with('/')
            && !name.split('/').any(is_ours)
    }

    fn change(&self, mention: &Mention, from: String, place: Place) -> Change {
        let Bump { old, new, .. } = mention.bump;
        // A tag such as `canary` has no `v` of its own to keep.
        let text = if old.starts_with(|c: char| c.is_ascii_digit()) {
            new.version.to_string()
        } else {
            new.to_string()
        };
        let is_plain_scalar = Kind::of(&self.document.path).syntax == Syntax::Yaml
            && mention.start == mention.span.start
            && mention.before().trim_end().ends_with(':')
            && mention.word_after().is_empty();
        let is_in_double_quotes = mention.before().matches('"').count() % 2 == 1;
        let quote = if is_in_double_quotes { '\'' } else { '"' };
        let quote = (is_plain_scalar && text.parse::<f64>().is_ok()).then_some(quote);
        let spot = Spot {
            path: self.document.path.clone(),
            start: mention.span.start,
            end: mention.span.end,
        };
        Change {
            site: place.clone(),
            place,
            subject: Subject::Version,
            to: from.replace(old.as_str(), &text),
            from,
            digest: None,
            is_pending: false,
            edits: vec![Edit { spot, text, quote }],
        }
    }
}

fn is_lock_file(path: &TreePath) -> bool {
    let name = path.name();
    LOCK_FILES.contains(&name)
        || name.ends_with(".lock")
        || name.ends_with(".lockfile")
        || name.contains("-lock.")
        || name.contains(".lock.")
}

/// A Helm repository's index, which lists every release with its checksum.
fn is_chart_index(document: &Document) -> bool {
    document.path.name() == "index.yaml" && document.text.as_str().contains("\nentries:")
}
