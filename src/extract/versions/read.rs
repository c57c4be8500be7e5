//! The pins of one file that name a version outside any reference.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::charts::{self, ChartPin, Siblings};
use super::dependency;
use super::identity::{Identity, is_named_after};
use super::labels::{self, Objects};
use super::links::{self, ARCHIVE_ENDINGS};
use super::occurrence::{self, Command, Occurrence, whole};
use super::references::{References, Relation};
use crate::extract::classify::{FileKind, Record, Role, Syntax};
use crate::extract::lex::entries::{self, Cursor, Entry};
use crate::extract::lex::prose::{self, Prose};
use crate::extract::pin::{Labels, Mention, Owner, Pin, Resolution, Setting};
use crate::extract::table;
use crate::image::{Exact, without_v};
use crate::source::{Document, Spot};

/// A version to look for, without its `v`, and the release that takes its place.
pub struct Sought<'a> {
    pub old: &'a str,
    pub new: &'a Exact,
}

/// In order. `known` are places to read whatever they name. Own images are pins already, so the versions in them are left out.
pub fn read(
    document: &Document,
    known: &[Range<usize>],
    sought: &[Sought],
    identity: &Identity,
    references: &References,
) -> Vec<Pin> {
    let (path, text) = (&document.path, document.text.as_str());
    let mut found = occurrence::find(
        text,
        known,
        &sought.iter().map(|one| one.old).collect::<Vec<_>>(),
    );
    found.retain(|at| {
        references
            .within(path, at.span.clone())
            .all(|piece| piece.relation < Relation::IgnoredImage)
    });
    if found.is_empty() {
        return Vec::new();
    }
    let file = FileKind::of(path, text);
    let entries = OnceCell::new();
    let mut reader = Reader {
        document,
        file,
        sought,
        identity,
        references,
        prose: Prose::of(text, file.is_doc()),
        entries: &entries,
        objects: OnceCell::new(),
        listed: OnceCell::new(),
        installed: OnceCell::new(),
        downloads: HashMap::new(),
    };
    // In "since [v1.2.1](…/v1.2.1/…)" the words about one are about the other too.
    let sentences = found
        .iter()
        .map(|at| reader.prose.sentence(at.start..at.span.end));
    let dated: HashSet<usize> = sentences
        .filter(|one| one.singles_out())
        .map(|one| one.span.start)
        .collect();
    found.iter().map(|at| reader.pin(at, &dated)).collect()
}

struct Reader<'a> {
    document: &'a Document,
    file: FileKind,
    sought: &'a [Sought<'a>],
    identity: &'a Identity,
    references: &'a References<'a>,
    prose: Prose<'a>,
    entries: &'a OnceCell<Vec<Entry<'a>>>,
    objects: OnceCell<Objects<'a>>,
    /// The shapes of the sentences that name a version other than the sought ones.
    listed: OnceCell<HashSet<String>>,
    installed: OnceCell<HashSet<&'a str>>,
    /// What the commands so far have fetched, by its name up to the version, such as `app_`.
    downloads: HashMap<String, Spot>,
}

impl<'a> Reader<'a> {
    /// `dated` are the starts of the sentences that single a version out.
    fn pin(&mut self, at: &Occurrence<'a>, dated: &HashSet<usize>) -> Pin {
        let sentence = self.prose.sentence(at.start..at.span.end).span;
        let mention = self.mention(at, &at.command(sentence.clone()));
        let is_own = mention.owner == Owner::Project;
        let spelling = self.document.text.slice(at.start..at.span.end);
        let place = self.document.place(at.start..at.span.end);
        let mut pin = Pin::new(
            spelling,
            Resolution::Version(mention.into()),
            place,
            self.file,
        );
        pin.mark = self.document.mark_at(at.start);
        let is_doc = self.file.is_doc();
        pin.details_mut().is_dated = dated.contains(&sentence.start)
 // OLM names the release before this one.
 || at.before().trim_start().starts_with("replaces:")
            || (is_doc && table::is_row_among_versions(self.document, pin.place.line));
        pin.details_mut().is_in_catalogue = is_doc
            && is_own
            && (is_among_others(at, &at.text[sentence.clone()])
                || self.listed().contains(&shape_of(&at.text[sentence])));
        pin
    }

    fn mention(&mut self, at: &Occurrence<'a>, command: &Command<'a>) -> Mention {
        let number = Spot {
            path: self.document.path.clone(),
            start: at.span.start,
            end: at.span.end,
        };
        let chart = charts::in_command(at, command).or_else(|| self.chart_in_mapping(at));
        let (mut setting, mut owner) = self.setting(at, command, chart.as_ref());
        let mut goes_with = None;
        if owner == Owner::Project {
            self.note_download(at, setting, chart.as_ref(), &number);
        } else if owner == Owner::Unknown {
            goes_with = self.companion(at, setting);
            if goes_with.is_some() {
                owner = Owner::Project;
                setting = if setting == Setting::Checkout {
                    setting
                } else {
                    Setting::Download
                };
            } else if self.is_dependency(at) {
                (setting, owner) = (Setting::Dependency, Owner::Stranger);
            }
        }
        let is_plain_scalar = self.file.syntax == Syntax::Yaml
            && at.start == at.span.start
            && at.before().trim_end().ends_with(':')
            && at.word_after().is_empty();
        let is_in_double_quotes = at.before().matches('"').count() % 2 == 1;
        Mention {
            number,
            setting,
            owner,
            chart: self
                .chart_name(at, setting, chart.as_ref())
                .map(str::to_owned),
            labels: self.labels(at),
            goes_with,
            has_checksum: at.word_after().contains("@sha256:")
                || links::has_checksum(at)
                || self.is_locked(at),
            quote: is_plain_scalar.then_some(if is_in_double_quotes { '\'' } else { '"' }),
        }
    }

    /// What the version sets, and whose it is as far as that shows.
    fn setting(
        &self,
        at: &Occurrence<'a>,
        command: &Command,
        chart: Option<&ChartPin>,
    ) -> (Setting, Owner) {
        let (identity, path) = (self.identity, &self.document.path);
        let own_if = |setting, is_own: bool| {
            (
                setting,
                if is_own {
                    Owner::Project
                } else {
                    Owner::Unknown
                },
            )
        };
        let relation = self
            .references
            .within(path, at.span.clone())
            .map(|piece| piece.relation)
            .max();
        let is_artifact = relation == Some(Relation::OwnArtifact);
        let next_line = self
            .sought
            .iter()
            .find(|one| one.old == at.version())
            .map(|one| one.new.line());
        let is_chart_field = path.name() == "Chart.yaml" && !at.line().starts_with([' ', '-', '#']);

        if relation.map_or_else(
            || self.is_foreign(at),
            |relation| relation == Relation::Stranger,
        ) {
            (Setting::Bare, Owner::Stranger)
        } else if path.name().eq_ignore_ascii_case("version")
            && at.text.trim().len() == at.span.end - at.start
        {
            own_if(Setting::VersionFile, path.folder().is_root())
        } else if is_chart_field && let Some(key @ ("version" | "appVersion")) = at.key() {
            let setting = if key == "version" {
                Setting::ChartVersion
            } else {
                Setting::AppVersion
            };
            own_if(setting, identity.chart_in(&path.folder()).is_some())
        } else if let Some(chart) = chart {
            let is_own_source = chart.source.is_none_or(|url| identity.is_own_source(url));
            own_if(
                Setting::ChartPin,
                is_own_source && (is_artifact || identity.is_own_name(chart.name)),
            )
        } else if is_artifact {
            (Setting::ChartPin, Owner::Project)
        } else if links::is_checked_out(at, command) {
            match identity.urls.was_cloned_last(at) {
                Some(false) => (Setting::Checkout, Owner::Stranger),
                is_own => own_if(Setting::Checkout, is_own.is_some()),
            }
        } else if identity.urls.is_cloned_ref(at, command) {
            (Setting::Checkout, Owner::Project)
        } else if identity.urls.is_in_link(at, next_line) {
            (Setting::Link, Owner::Project)
        } else if at.key() == Some("targetRevision") {
            let url = Siblings::of(at, self.cursor(at)).get("repoURL");
            own_if(
                Setting::Link,
                url.is_some_and(|url| identity.urls.is_own(url)),
            )
        } else if labels::is_version_label(at) {
            let objects = self
                .objects
                .get_or_init(|| Objects::read(self.entries(), path, self.references));
            own_if(Setting::Label, objects.is_own(at.start, identity))
        } else if charts::is_in_badge(at) {
            own_if(Setting::Label, identity.chart_in(&path.folder()).is_some())
        } else if let Some(name) = labels::labelled_chart(at) {
            own_if(Setting::Label, identity.is_own_name(name))
        } else if at.word_before().contains("://") {
            (Setting::Link, Owner::Unknown)
        } else {
            (Setting::Bare, Owner::Unknown)
        }
    }

    fn chart_name<'s>(
        &'s self,
        at: &Occurrence<'s>,
        setting: Setting,
        pinned: Option<&ChartPin<'s>>,
    ) -> Option<&'s str> {
        let is_of_this_folder = setting == Setting::ChartVersion
            || (charts::is_in_badge(at) && !at.before().contains("AppVersion"));
        if is_of_this_folder {
            return self
                .identity
                .chart_in(&self.document.path.folder())
                .map(|chart| chart.name.as_str());
        }
        pinned
            .map(|chart| chart.name)
            .or_else(|| labels::labelled_chart(at))
    }

    /// The labels or the selector that `at` is a value of.
    fn labels(&self, at: &Occurrence<'a>) -> Option<Labels> {
        let (key, cursor) = (at.key()?, self.cursor(at)?);
        let holder = match at.before().rsplit_once('{') {
            Some((outside, _)) => occurrence::key_ending(outside)?,
            None => cursor.entry().parent_key,
        };
        let is_selector = matches!(holder, "selector" | "matchLabels");
        if !is_selector && holder != "labels" {
            return None;
        }
        let own = (key, &at.text[at.start..at.span.end]);
        let pairs = Siblings::of(at, Some(cursor))
            .0
            .into_iter()
            .filter(|(other, _)| !other.is_empty() && *other != key);
        Some(Labels {
            is_selector,
            pairs: pairs
                .chain([own])
                .map(|(key, value)| (key.into(), value.into()))
                .collect(),
        })
    }

    /// In a lock file only a package's own entry has no checksum, there or in a file beside it.
    fn is_locked(&self, at: &Occurrence) -> bool {
        let mut entry = at
            .lines_below()
            .take(3)
            .take_while(|line| !line.trim().is_empty() && !line.contains(['{', '}']));
        self.file.role == Role::Record(Record::Lock)
            && (at.key() != Some("version")
                || matches!(self.document.path.name(), "Chart.lock" | "index.yaml")
                || entry.any(|line| line.contains("checksum") || line.contains("integrity")))
    }

    fn chart_in_mapping(&self, at: &Occurrence<'a>) -> Option<ChartPin<'a>> {
        if !matches!(at.key()?, "version" | "targetRevision") {
            return None;
        }
        let cursor = self.cursor(at);
        Siblings::of(at, cursor).chart(at, cursor.map_or("", |cursor| cursor.entry().parent_key))
    }

    /// A link into another repository, or the tag of a name such as `other/tool:` or `other/action@`.
    fn is_foreign(&self, at: &Occurrence) -> bool {
        let Identity { urls, .. } = self.identity;
        let is_ours = |segment: &str| {
            self.identity.is_own_name(segment)
                || urls.names().any(|own| is_named_after(segment, own))
        };
        let name = at
            .word_before()
            .strip_suffix([':', '@'])
            .and_then(|name| name.rsplit('=').next());
        urls.is_in_foreign_link(at)
            || name.is_some_and(|name| {
                name.contains('/')
                    && !name.contains(['$', '{', '}'])
                    && !name.starts_with('/')
                    && !name.split('/').any(is_ours)
            })
    }

    fn is_dependency(&self, at: &Occurrence) -> bool {
        let is_own_name = |name: &str| self.identity.is_own_name(name);
        let installed = self.installed.get_or_init(|| {
            dependency::installed_versions(self.document.text.as_str(), is_own_name)
        });
        dependency::is_dependency(at, &self.document.path, installed, is_own_name)
    }

    /// Later commands name what this one fetches.
    fn note_download(
        &mut self,
        at: &Occurrence,
        setting: Setting,
        chart: Option<&ChartPin>,
        number: &Spot,
    ) {
        let mut stems: Vec<String> = chart
            .iter()
            .map(|chart| format!("{}-", chart.name))
            .collect();
        if setting == Setting::Link && stem(at).len() > 1 {
            stems.push(stem(at).to_owned());
        }
        // A source archive is saved under its tag, and unpacks into a folder that is named after the repository.
        if setting == Setting::Link && at.word_before().contains("/archive/") {
            stems.push(String::new());
            stems.extend(self.identity.urls.names().map(|name| format!("{name}-")));
        }
        self.downloads
            .extend(stems.into_iter().map(|stem| (stem, number.clone())));
    }

    /// The pin that means the same release: for a checkout an own image here, for a file its download.
    fn companion(&self, at: &Occurrence, setting: Setting) -> Option<Spot> {
        let path = &self.document.path;
        if setting == Setting::Checkout {
            let mut images = self
                .references
                .in_file(path)
                .iter()
                .filter(|piece| piece.relation == Relation::OwnImage);
            let image = images.find(|piece| {
                whole(&at.text[piece.span.clone()], at.version())
                    .next()
                    .is_some()
            })?;
            return Some(Spot {
                path: path.clone(),
                start: image.span.start,
                end: image.span.end,
            });
        }
        let is_archive =
            matches!(at.word_before(), "" | "./") && ARCHIVE_ENDINGS.contains(&at.word_after());
        self.downloads
            .get(stem(at))
            .filter(|_| is_archive || !stem(at).is_empty())
            .cloned()
    }

    /// A doc that repeats a sentence for other versions is listing releases.
    fn listed(&self) -> &HashSet<String> {
        self.listed.get_or_init(|| {
            let text = self.document.text.as_str();
            let names = |sentence: &str, version: &str| whole(sentence, version).next().is_some();
            let is_current = |sentence: &str| {
                self.sought
                    .iter()
                    .any(|one| names(sentence, one.old) || names(sentence, one.new.as_str()))
            };
            let sentences = table::VERSION
                .find_iter(text)
                .map(|found| &text[self.prose.sentence(found.range()).span]);
            sentences
                .filter(|sentence| !is_current(sentence))
                .map(shape_of)
                .collect()
        })
    }

    fn entries(&self) -> &'a [Entry<'a>] {
        self.entries
            .get_or_init(|| entries::read(self.document.text.as_str()))
    }

    fn cursor(&self, at: &Occurrence) -> Option<Cursor<'a>> {
        Cursor::at(&self.document.text, self.entries(), at.start)
    }
}

/// Whether `sentence` has the URL of `at` for another version too, as a run of bare links does.
fn is_among_others(at: &Occurrence, sentence: &str) -> bool {
    let start = at.word_before();
    let mut versions = sentence
        .split(start)
        .skip(1)
        .filter_map(|rest| table::VERSION.find(rest).filter(|found| found.start() == 0));
    start.contains('/') && versions.any(|other| without_v(other.as_str()) != at.version())
}

/// The same for a sentence however it is wrapped, and whichever versions it names.
fn shape_of(sentence: &str) -> String {
    occurrence::shape(&prose::words(sentence).collect::<Vec<_>>().join(" "))
}

/// The name of a file up to its version: `app_` in `./app_1.2.1.deb`.
fn stem<'a>(at: &Occurrence<'a>) -> &'a str {
    at.word_before()
        .rsplit(['/', '='])
        .next()
        .unwrap_or_default()
}
