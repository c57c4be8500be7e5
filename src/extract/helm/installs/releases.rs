//! The charts that an Argo CD application, a helmfile or a kustomization installs.

use super::install::{Install, Manner, Spelled, Values};
use crate::extract::charts::{ChartRequest, ChartSource, Picker};
use crate::extract::files::Loader;
use crate::source::{Document, Traced};
use crate::yaml::Node;

/// `root` is one of the YAML documents of `document`.
pub fn in_release_file(root: Node, document: &Document, loader: &Loader) -> Vec<Install> {
    let reader = Reader { document, loader };
    let mut installs = Vec::new();
    let specs = [root.get("spec"), root.at(&["spec", "template", "spec"])];
    for spec in specs
        .into_iter()
        .flatten()
        .filter(|_| matches!(root.text("kind"), Some("Application" | "ApplicationSet")))
    {
        let sources = spec.list("sources").chain(spec.get("source"));
        installs.extend(sources.filter_map(|source| reader.of_argo(source)));
    }
    installs.extend(
        root.list("helmCharts")
            .filter_map(|chart| reader.of_kustomize(chart, root)),
    );
    installs.extend(
        root.list("releases")
            .filter_map(|release| reader.of_helmfile(release, root)),
    );
    installs
}

struct Reader<'a> {
    document: &'a Document,
    loader: &'a Loader<'a>,
}

impl Reader<'_> {
    fn of_argo(&self, source: Node) -> Option<Install> {
        let url = source.text("repoURL")?;
        let mut values = Values::default();
        if let Some(helm) = source.get("helm") {
            values.has_others = ["valueFiles", "fileParameters"]
                .iter()
                .any(|key| helm.list(key).next().is_some());
            values.add(helm.get("valuesObject").or(helm.get("values")));
            helm.list("parameters")
                .for_each(|setting| values.add_setting(setting));
        }
        // Argo CD names a registry with no scheme.
        let repository = ChartSource::parse(url)
            .unwrap_or(ChartSource::Registry(url.trim_end_matches('/').to_owned()));
        self.install(
            Ok(repository),
            &source.get("chart")?.traced()?,
            source.get("targetRevision"),
            values,
        )
    }

    fn of_kustomize(&self, chart: Node, kustomization: Node) -> Option<Install> {
        let (folder, mut values) = (self.document.path.folder(), Values::default());
        chart
            .get("valuesFile")
            .inspect(|file| values.add_file(*file, &folder, self.loader));
        values.add(chart.get("valuesInline"));
        chart
            .list("additionalValuesFiles")
            .for_each(|file| values.add_file(file, &folder, self.loader));
        values.has_others |= kustomization.has_any(&["images", "replacements"])
            || chart
                .text("valuesMerge")
                .is_some_and(|manner| manner != "override");
        let repository = ChartSource::parse(chart.text("repo")?)?;
        self.install(
            Ok(repository),
            &chart.get("name")?.traced()?,
            chart.get("version"),
            values,
        )
    }

    fn of_helmfile(&self, release: Node, helmfile: Node) -> Option<Install> {
        let chart = release.get("chart")?.traced()?;
        let (prefix, name) = chart.as_str().rsplit_once('/')?;
        let folder = self.document.path.folder();
        let is_local = prefix.starts_with(['.', '/'])
            || self
                .loader
                .files
                .exists(&folder.join(chart.as_str()).join("Chart.yaml"));
        if is_local || release.get("installed").and_then(Node::boolean) == Some(false) {
            return None;
        }
        let mut values = Values::default();
        for layer in release.list("values") {
            match layer.is_mapping() {
                true => values.add(Some(layer)),
                false => values.add_file(layer, &folder, self.loader),
            }
        }
        release
            .list("set")
            .for_each(|setting| values.add_setting(setting));
        values.has_others |= release.has_any(&[
            "secrets",
            "inherit",
            "valuesTemplate",
            "setTemplate",
            "strategicMergePatches",
            "jsonPatches",
        ]);
        let listed = helmfile
            .list("repositories")
            .find(|one| one.text("name") == Some(prefix));
        let repository = match listed.and_then(|listed| listed.text("url")) {
            Some(url) => ChartSource::parse(url).or(Some(ChartSource::Registry(url.to_owned()))),
            None => ChartSource::parse(prefix),
        };
        let repository = repository.ok_or("another file names its repository");
        self.install(
            repository,
            &chart.part(name),
            release.get("version"),
            values,
        )
    }

    fn install(
        &self,
        source: Result<ChartSource, &'static str>,
        name: &Traced,
        version: Option<Node>,
        values: Values,
    ) -> Option<Install> {
        let version = version
            .and_then(Node::traced)
            .filter(|version| !version.is_empty());
        let request = source.map(|source| ChartRequest {
            source,
            name: name.as_str().to_owned(),
            version: version.as_ref().map_or("*", Traced::as_str).to_owned(),
            picker: Picker::Helm,
            needs_archive: true,
        });
        let spelled = Spelled {
            document: self.document,
            name,
            version: version.as_ref(),
        };
        Install::new(&spelled, request, Manner::Release(values))
    }
}
