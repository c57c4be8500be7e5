//! The images of a chart that was fetched, reported in the project's own files.

use super::install::FetchedOutput;
use super::installs::{Install, Manner};
use super::value::UNKNOWN;
use crate::extract::candidate::{Candidate, Confidence};
use crate::extract::changes::{Changes, Positions};
use crate::extract::files::Loader;
use crate::extract::pin::{Pin, Resolution, Supplied};
use crate::image::Layout;
use crate::source::{Spot, TreePath};

const FOLDER: &str = "../\0/";
const FROM_ELSEWHERE: &str = "values from elsewhere may change it";
const NOT_FOLLOWED: &str = "some of what its chart pulls could not be worked out";

/// Adds what `output` pulls. The first pass's reading of the values that it uses gives way.
pub fn add_pins(output: &FetchedOutput, loader: &Loader, changes: &mut Changes) {
    let install = output.install;
    let has_others = matches!(&install.manner, Manner::Release(values) if values.has_others);
    let mut reached = Positions::default();
    for candidate in output.rendered.iter().flat_map(|one| &one.candidates) {
        candidate.used_at.iter().for_each(|key| reached.insert(key));
        let own: Vec<&Spot> = candidate
            .spelling
            .spots()
            .filter(|spot| !is_fetched(&spot.path))
            .collect();
        let Some(mut pin) = pin_of(candidate, output, loader) else {
            continue;
        };
        if has_others {
            pin.resolution = Resolution::Unresolved(FROM_ELSEWHERE);
        } else if pin.image().is_some() {
            own.into_iter()
                .for_each(|spot| changes.removed.insert(spot));
        }
        changes.added.push(pin);
    }
    let is_lost = output.rendered.iter().any(|one| {
        one.limit_reached.is_some() || one.printed_keys.iter().any(|key| !reached.contains(key))
    });
    if is_lost {
        changes.added.push(Pin {
            mark: install.pin.mark,
            ..Pin::new(
                UNKNOWN.into(),
                Resolution::Unresolved(NOT_FOLLOWED),
                install.site.clone(),
                install.pin.file,
            )
        });
    }
}

fn pin_of(candidate: &Candidate, output: &FetchedOutput, loader: &Loader) -> Option<Pin> {
    let (spelling, install) = (&candidate.spelling, output.install);
    let text = spelling.as_str();
    let layout = Layout::of(text);
    let mut versions = [layout.digest, layout.tag]
        .into_iter()
        .flatten()
        .flat_map(|part| spelling.origins(part));
    let own_version = versions
        .find(|(spot, _)| !is_fetched(&spot.path))
        .map(|(spot, _)| spot);
    let is_incomplete =
        text.starts_with(['/', ':']) || text.ends_with([':', '@']) || text.contains("<nil>");
    let mut pin = loader.finish(Candidate {
        site: own_version.clone(),
        confidence: Confidence::Certain,
        unresolved: candidate
            .unresolved
            .or(is_incomplete.then_some("a part of it is left for the installation to set")),
        ..candidate.clone()
    })?;
    if own_version.is_none() {
        move_to(install, &mut pin);
    }
    pin.mark = pin.mark.max(install.pin.mark);
    pin.subject = None;
    let details = pin.details_mut();
    details.number = details.number.take().filter(|_| own_version.is_some());
    details.uses.clone_from(&install.pin.details().uses);
    details.supplied = Some(Supplied {
        chart: format!("{} {}", install.request()?.name, install.fetched()?.version),
        keys: output.keys.of_reference(spelling),
        is_default: own_version.is_none(),
        is_off: output.is_off,
    });
    Some(pin)
}

/// Reports `pin` where `install` names its chart.
pub fn move_to(install: &Install, pin: &mut Pin) {
    pin.place = install.site.clone();
    pin.file = install.pin.file;
}

/// Where the archive that was fetched as the `number`th is held. No file of a project lies there.
pub fn archive_path(number: usize) -> TreePath {
    TreePath::from(&*format!("{FOLDER}{number}.tgz"))
}

pub fn is_fetched(file: &TreePath) -> bool {
    file.as_str().starts_with(FOLDER)
}
