//! Runs the tables in `tests/cases` through both passes, in memory.

#[path = "../../../tests/cases/mod.rs"]
mod cases;
mod details;
mod limits;
mod properties;

use super::{Files, InMemory, Resolution, Scan, link, scan};
use crate::image::Repository;
use crate::source::{Document, TreePath};

fn scan_all(files: &[(&str, impl AsRef<[u8]>)]) -> Scan {
    let own: Vec<Repository> = cases::OWN
        .iter()
        .map(|name| name.parse().unwrap())
        .collect();
    let memory = InMemory(
        files
            .iter()
            .map(|(path, bytes)| ((*path).into(), bytes.as_ref().to_vec()))
            .collect(),
    );
    let mut all = Scan::default();
    for document in memory
        .0
        .iter()
        .filter_map(|(path, bytes)| Document::new(path, bytes))
    {
        let Scan {
            pins,
            findings,
            builds,
            ..
        } = scan(&document, &own);
        all.pins.extend(pins);
        all.findings.extend(findings);
        all.builds.extend(builds);
    }
    link(
        &mut all,
        &memory.list(&TreePath::root()),
        &memory,
        &own,
        None,
        &[],
    );
    all
}

/// What was found, in the notation of the tables.
fn notes(scan: &Scan) -> Vec<String> {
    let references = scan.pins.iter().map(|found| match found.resolution {
        Resolution::Image(_) | Resolution::Version(_) | Resolution::Chart(_) => {
            let supply = found.supply.map(|supply| format!(" ({supply:?})"));
            (
                &found.place,
                format!("{}{}", found.text(), supply.unwrap_or_default()),
            )
        }
        Resolution::Unresolved(_) => (&found.place, "unresolved".to_owned()),
        Resolution::Invalid(_) => (&found.place, "invalid".to_owned()),
    });
    let findings = scan.findings.iter().map(|found| {
        (
            found.place.as_ref().unwrap(),
            format!("[{}]", found.rule.id()),
        )
    });
    let mut notes: Vec<String> = references
        .chain(findings)
        .map(|(place, note)| format!("{}:{} {note}", place.path, place.line))
        .collect();
    notes.sort();
    notes
}

#[test]
fn every_case_gives_what_it_notes() {
    let mut faults = Vec::new();
    for case in cases::all() {
        let mut found = notes(&scan_all(&case.files));
        for note in &case.expected {
            match found.iter().position(|other| other == note) {
                Some(at) => drop(found.remove(at)),
                None => faults.push(format!("{}: missed {note}", case.title)),
            }
        }
        faults.extend(
            found
                .iter()
                .map(|note| format!("{}: surplus {note}", case.title)),
        );
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
