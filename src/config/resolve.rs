//! From the tables as written to components, with the checks that span several keys.

use std::collections::BTreeMap;

use toml::Spanned;

use super::component::{Component, Member, Withdrawn};
use super::file::{ComponentTable, ConfigFile, ImageEntry, ImageTable, Style};
use crate::image::Repository;

/// A mistake, and where it is in the file.
type Invalid = Spanned<String>;

fn invalid<T>(at: &Spanned<T>, message: String) -> Invalid {
    Spanned::new(at.span(), message)
}

/// The top-level keys form a component of their own, unless they are only the defaults of others.
pub fn components(file: &ConfigFile) -> Result<Vec<Component>, Invalid> {
    let top = ComponentTable {
        lines: file.lines.clone(),
        branches: file.branches.clone(),
        git_tags: file.git_tags.clone(),
        releases: file.releases.clone(),
        aliases: file.aliases.clone(),
        skip_releases: file.skip_releases.clone(),
        ..ComponentTable::default()
    };
    let mut components = Vec::new();
    let no_numbers = ComponentTable::default();
    let mut numbers = &top;
    if !file.images.is_empty() || file.components.is_empty() {
        components.push(component(&top, &file.images, &top, file, &[])?);
        // What is said of one product's numbers does not hold for another's.
        numbers = &no_numbers;
    }
    let unpatterned = file
        .components
        .iter()
        .filter(|table| table.get_ref().branches.is_none());
    let may_share_branches = components.len() + unpatterned.count() > 1;
    for spanned in &file.components {
        let table = spanned.get_ref();
        if table.name.is_empty() || table.images.is_empty() {
            let message = "a component needs `name` and `images`, as in name = \"vpa\", images = [\"ghcr.io/acme/vpa\"]";
            return Err(invalid(spanned, message.into()));
        }
        if components
            .iter()
            .any(|other: &Component| other.name == table.name)
        {
            return Err(invalid(
                spanned,
                format!("two components are called `{}`; rename one", table.name),
            ));
        }
        let mut resolved = component(table, &table.images, numbers, file, &components)?;
        // `release-1.2` is not the branch of everything that has a 1.2.
        let is_named = table.branches.is_some() || numbers.branches.is_some();
        if !is_named && table.git_tags.is_some() && may_share_branches {
            resolved.branches = None;
        }
        components.push(resolved);
    }
    Ok(components)
}

/// `numbers` has the defaults of the keys that are about versions, and `file` those of the rest.
fn component(
    table: &ComponentTable,
    images: &[Spanned<ImageEntry>],
    numbers: &ComponentTable,
    file: &ConfigFile,
    others: &[Component],
) -> Result<Component, Invalid> {
    fn either<T: Clone>(own: &Option<T>, default: &Option<T>) -> Option<T> {
        own.as_ref().or(default.as_ref()).cloned()
    }
    let scheme = either(&table.releases, &numbers.releases).unwrap_or_default();
    let mut withdrawn = Vec::new();
    for tag in either(&table.skip_releases, &numbers.skip_releases).unwrap_or_default() {
        // A typo would quietly withdraw nothing.
        withdrawn.push(Withdrawn::parse(tag.get_ref(), &scheme).ok_or_else(|| {
            invalid(
                &tag,
                format!(
                    "`{}` is not a release: write one in full, such as \"v1.34.7\"",
                    tag.get_ref()
                ),
            )
        })?);
    }
    let mut aliases = BTreeMap::new();
    for (name, range) in either(&table.aliases, &numbers.aliases).unwrap_or_default() {
        let tag = &name.get_ref().0;
        if scheme.read(tag.as_str()).is_some() {
            let message = format!(
                "`{tag}` names a release or a line: write an alias such as stable = \"<1.36\""
            );
            return Err(invalid(&name, message));
        }
        aliases.insert(tag.clone(), range.with_bare_release_exact());
    }
    let style = table.style.or(file.style).unwrap_or_default();
    Ok(Component {
        name: table.name.clone(),
        members: members(images, style, others)?,
        branches: Some(either(&table.branches, &numbers.branches).unwrap_or_default()),
        git_tags: either(&table.git_tags, &numbers.git_tags).unwrap_or_default(),
        lines: either(&table.lines, &numbers.lines),
        floating: either(&table.floating, &file.floating),
        variants: either(&table.variants, &file.variants).unwrap_or_default(),
        keep_tags: either(&table.keep_tags, &file.keep_tags).unwrap_or_default(),
        lockstep: table.lockstep.or(file.lockstep).unwrap_or_default(),
        platforms: either(&table.platforms, &file.platforms),
        version_files: table.version_files.clone(),
        scheme,
        withdrawn,
        aliases,
        ..Component::default()
    })
}

fn members(
    images: &[Spanned<ImageEntry>],
    style: Style,
    others: &[Component],
) -> Result<Vec<Member>, Invalid> {
    let mut members: Vec<Member> = Vec::new();
    for entry in images {
        for member in members_of(entry.get_ref(), style) {
            let is_it = |other: &Member| other.repository == member.repository;
            if others.iter().any(|other| other.members.iter().any(is_it)) {
                let message = format!(
                    "`{}` is in two components; keep it in one",
                    member.repository
                );
                return Err(invalid(entry, message));
            }
            match members.iter_mut().find(|other| is_it(other)) {
                // Listed by itself too, it has a style of its own.
                Some(known) if known.mirror_of.is_some() && member.mirror_of.is_none() => {
                    *known = Member {
                        mirror_of: known.mirror_of.take(),
                        ..member
                    };
                }
                Some(known) => known.mirror_of = known.mirror_of.take().or(member.mirror_of),
                None => members.push(member),
            }
        }
    }
    Ok(members)
}

/// An image, and its mirrors.
fn members_of(entry: &ImageEntry, usual: Style) -> Vec<Member> {
    let (name, style, staging, mirrors, platforms) = match entry {
        ImageEntry::Name(name) => return vec![Member::new(&name.0, usual)],
        ImageEntry::Table(ImageTable {
            name,
            style,
            staging,
            mirrors,
            platforms,
        }) => (name, style, staging, mirrors, platforms),
    };
    let member = |repository: &Repository| {
        let mut member = Member::new(repository, usual);
        member.platforms.clone_from(platforms);
        if let Some(style) = style {
            member.force_style(*style);
        }
        member
    };
    let mut members = vec![Member {
        staging: staging.as_ref().map(|staging| staging.0.clone()),
        ..member(&name.0)
    }];
    for mirror in mirrors.iter().filter(|mirror| mirror.0 != name.0) {
        members.push(Member {
            mirror_of: Some(name.0.clone()),
            ..member(&mirror.0)
        });
    }
    members
}
