//! One place that installs a chart from a repository.

use crate::extract::candidate::Candidate;
use crate::extract::charts::{ChartAnswer, ChartRequest, FetchedChart};
use crate::extract::classify::FileKind;
use crate::extract::lex::variables;
use crate::extract::pin::{Listing, Pin, ReferenceKind, Resolution, Use};
use crate::image::Constraint;
use crate::source::{Document, Place, Spot, Traced, TreePath};

pub struct Install {
    /// The chart at its version, or an unresolved row if its repository is not known.
    pub pin: Pin,
    /// Where the chart is named, and so where its images are reported.
    pub(in crate::extract::helm) site: Place,
    pub(in crate::extract::helm) manner: Manner,
}

pub enum Manner {
    /// The entry at this index among the dependencies of the chart in this folder.
    Dependency(TreePath, usize),
    Release(Values),
    /// A doc's command, whose values are the reader's.
    Command,
}

/// What a release sets.
#[derive(Default)]
pub struct Values {
    /// YAML or JSON, the winning one last.
    pub layers: Vec<Traced>,
    /// More come from a place that is not read.
    pub has_others: bool,
}

/// How a file spells a chart.
pub struct Spelled<'a> {
    pub document: &'a Document,
    pub name: &'a Traced,
    /// Without one, the newest stable version is meant.
    pub version: Option<&'a Traced>,
}

impl Install {
    /// With `Err`, the reason why the chart cannot be asked for.
    pub fn new(
        spelled: &Spelled,
        request: Result<ChartRequest, &'static str>,
        manner: Manner,
    ) -> Option<Self> {
        let Spelled {
            document,
            name,
            version,
        } = *spelled;
        let in_document = |text: &Traced| {
            text.first_spot()
                .filter(|spot| spot.path == document.path)
                .cloned()
        };
        let site: Spot = in_document(name).or(version.and_then(in_document))?;
        let source = request
            .as_ref()
            .map_or(String::new(), |request| format!("{}/", request.source));
        let mut spelling = Traced::default().joined(&source, name);
        if let Some(version) = version {
            spelling = spelling.joined(":", version);
        }
        let is_open = variables::is_present(spelling.as_str())
            || spelling.as_str().contains(['<', '{']) && !is_range(version);
        let request = if is_open {
            Err("a variable or template decides it")
        } else {
            request
        };
        let candidate = Candidate {
            spelling,
            site: version.and_then(in_document).or(Some(site.clone())),
            unresolved: Some(request.as_ref().err().copied().unwrap_or_default()),
            kind: ReferenceKind::Chart,
            ..Candidate::default()
        };
        let file = FileKind::of(&document.path, document.text.as_str());
        let mut pin = candidate.finish(&|_| file, &|path| {
            (*path == document.path).then_some(document)
        })?;
        // No later pass takes its place, and no edit reaches it.
        pin.subject = None;
        pin.spelling = pin.text().into();
        if let Ok(request) = request {
            pin.resolution = Resolution::Chart(Box::new(Listing {
                request,
                answer: None,
            }));
        }
        Some(Self {
            pin,
            site: document.place(site.range()),
            manner,
        })
    }

    pub fn request(&self) -> Option<&ChartRequest> {
        match &self.pin.resolution {
            Resolution::Chart(listing) => Some(&listing.request),
            _ => None,
        }
    }

    pub fn set_answer(&mut self, answer: ChartAnswer) {
        if let Resolution::Chart(listing) = &mut self.pin.resolution {
            listing.answer = Some(answer);
        }
    }

    pub(in crate::extract::helm) fn fetched(&self) -> Option<&FetchedChart> {
        match &self.pin.resolution {
            Resolution::Chart(listing) => listing.answer.as_ref()?.as_ref().ok(),
            _ => None,
        }
    }

    /// Records that `file` has a part in it, so that `--since` reads that too.
    pub(super) fn with_part_in(mut self, file: &TreePath) -> Self {
        self.pin.details_mut().uses = [Use {
            file: file.clone(),
            line: 0,
            number: 0,
        }]
        .into();
        self
    }
}

/// `<2.0.0` is a range, and `<version>` a blank.
fn is_range(version: Option<&Traced>) -> bool {
    version.is_some_and(|version| Constraint::parse(version.as_str()).is_some())
}
