//! Whether those who have no login can pull what this run pulled with one.

use super::{Failure, Snapshot};
use crate::config::Audience;
use crate::finding::{Finding, Rule, Severity};
use crate::image::ImageRef;
use crate::judge::serves_no_strangers;

/// `image` has been found.
pub fn login_required(
    image: &ImageRef,
    audience: Option<Audience>,
    snapshot: &Snapshot,
) -> Option<Finding> {
    if audience == Some(Audience::Private) || serves_no_strangers(&image.repository) {
        return None;
    }
    let said = match snapshot.serves_strangers(&image.repository).err()? {
        Failure::Denied(said) => said,
        Failure::Unknown(why) => {
            return Some(Failure::Unknown(format!("with no login, {why}")).finding(image));
        }
        failure => return Some(failure.of_follow_up().finding(image)),
    };
    let finding = Finding::new(
        Rule::LoginRequired,
        format!("`{image}` can be pulled only with a login"),
    )
    .about(image)
    .with_help(format!(
        "{said}\nmake it public; or if your users log in, set `audience = \"private\"`"
    ));
    Some(match audience {
        Some(_) => finding,
        None => finding
            .at_most(Severity::Warning)
            .and_help("only a warning, since it is not known whether this project is public"),
    })
}
