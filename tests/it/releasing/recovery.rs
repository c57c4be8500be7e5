//! Runs that are killed, and runs that race.

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use super::*;

const LABELLED: &str = "[pull-request]\nlabels = ['images']";

#[derive(Clone, Copy, Debug)]
enum Write {
    Tag,
    Push,
    Api,
}

/// Makes write number `nth` of its kind create `reached` and then hang, before or after it takes effect.
fn hang_at(scene: &Scene, kind: Write, nth: usize, lands: bool, reached: PathBuf) {
    let seen = AtomicUsize::new(0);
    let is_it = move |request: &Request| {
        !["GET", "HEAD"].contains(&&*request.method) && seen.fetch_add(1, SeqCst) == nth
    };
    let script = format!(
        "echo >>tries; [ $(wc -l <tries) -ne {} ] || {{ : >'{1}'; while [ -e '{1}' ]; do sleep 0.01; done; exit 1; }}",
        nth + 1,
        reached.display()
    );
    let hang = move || fs::write(&reached, "").map(|()| Response::stall()).unwrap();
    match kind {
        Write::Tag => scene.registry.intercept(move |request, store| {
            is_it(request).then(|| {
                if lands {
                    store.tag(
                        CCM,
                        request.path.rsplit('/').next().unwrap(),
                        &digest_of(&request.body),
                    );
                }
                hang()
            })
        }),
        Write::Api => scene.github.intercept(move |request, serve| {
            if !is_it(request) {
                return serve();
            }
            if lands {
                serve();
            }
            hang()
        }),
        Write::Push => scene
            .github
            .hook(if lands { "post-receive" } else { "pre-receive" }, &script),
    }
}

/// Kills a run at each write of `kind` in turn, and has a rerun finish the job. Returns how many there were.
fn kill_at_each(kind: Write, lands: bool) -> usize {
    for nth in 0.. {
        let scene = Scene::new(LABELLED);
        let reached = scene.project.home().join("reached");
        hang_at(&scene, kind, nth, lands, reached.clone());
        let mut child = scene.tagbuoy("release --pr").spawn();
        while !reached.exists() {
            if child.try_wait().unwrap().is_some() {
                Outcome::of(child).exits(0);
                return nth;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        child.kill().unwrap();
        fs::remove_file(reached).unwrap();
        assert_eq!(Outcome::of(child).code, None);

        eprintln!("killed at {kind:?} {nth}, landed: {lands}");
        scene.propose();
        scene.assert_converged();
        assert_eq!(
            scene
                .github
                .pulls()
                .into_iter()
                .map(|pull| pull.labels)
                .collect::<Vec<_>>(),
            [["images"]; 3]
        );
        assert_eq!(scene.github.pushes().len(), 3);
    }
    unreachable!("a run has only so many writes")
}

#[test]
fn a_kill_at_each_tag_write_is_made_good_by_a_rerun() {
    assert_eq!(
        [false, true].map(|lands| kill_at_each(Write::Tag, lands)),
        [2, 2]
    );
}

#[test]
fn a_kill_at_each_push_is_made_good_by_a_rerun() {
    assert_eq!(
        [false, true].map(|lands| kill_at_each(Write::Push, lands)),
        [3, 3]
    );
}

#[test]
fn a_kill_at_each_api_write_is_made_good_by_a_rerun() {
    assert_eq!(
        [false, true].map(|lands| kill_at_each(Write::Api, lands)),
        [6, 6]
    );
}

#[test]
fn a_slow_publisher_that_overwrites_a_newer_tag_puts_it_right() {
    let (registry, project) = (released(), project_on("v2.5", ""));
    let ((arrive, arrived), (go, wait)) = (mpsc::channel(), mpsc::channel::<()>());
    let first = Mutex::new(Some(wait));
    registry.intercept(move |request, _| {
        let wait = first.lock().unwrap().take_if(|_| request.method == "PUT")?;
        arrive.send(()).unwrap();
        wait.recv().unwrap();
        None
    });
    let publish = || project.tagbuoy("publish --line 2.5").against(&registry);
    let slow = publish().spawn();
    arrived.recv_timeout(Duration::from_secs(60)).unwrap();
    registry.seed(CCM, ["v2.5.2"]);
    publish().run().exits(0);
    assert_floats(&registry, CCM, "v2.5", "v2.5.2");

    go.send(()).unwrap();
    Outcome::of(slow).exits(0);
    assert_floats(&registry, CCM, "v2.5", "v2.5.2");
    assert_eq!(registry.count("PUT", ""), 3);
}

#[test]
fn two_releases_at_once_both_succeed_with_one_pull_request_a_branch() {
    let scene = Scene::new(LABELLED);
    let clones = [(); 2].map(|()| scene.github.clone_with(&["--depth=1"]));
    let start = |(clone, date): (&Project, &str)| {
        // Other dates give other commits, as on two machines.
        let run = clone
            .tagbuoy("release --pr")
            .env("GIT_COMMITTER_DATE", date);
        run.against(&scene.registry).on(&scene.github).spawn()
    };
    let runs: Vec<_> = clones
        .iter()
        .zip(["2026-01-01T00:00:00Z", "2026-01-02T00:00:00Z"])
        .map(start)
        .collect();
    for run in runs {
        Outcome::of(run).exits(0);
    }
    scene.assert_converged();
    assert_eq!(
        (scene.github.pulls().len(), scene.github.pushes().len()),
        (3, 3)
    );
}

#[test]
fn a_slow_runs_body_gives_way_to_that_of_the_head() {
    // The slow run opens the pull request, or updates it.
    for method in ["POST", "PATCH"] {
        let scene = std::sync::Arc::new(Scene::new("style = 'patch'"));
        let release = |project: &Project, scene: &Scene| {
            let run = project.tagbuoy("release --pr --branch main");
            run.against(&scene.registry)
                .on(&scene.github)
                .json()
                .exits(0)
        };
        if method == "PATCH" {
            release(&scene.project, &scene);
        }
        scene.registry.seed(CCM, ["v2.5.2"]);

        let (other, has_raced) = (scene.clone(), std::sync::atomic::AtomicBool::new(false));
        scene.github.intercept(move |request, serve| {
            if request.is(method, "/pulls")
                && !has_raced.swap(true, std::sync::atomic::Ordering::SeqCst)
            {
                other.registry.seed(CCM, ["v2.5.3"]);
                release(&other.github.clone_with(&[]), &other);
            }
            serve()
        });
        release(&scene.project, &scene);
        scene.github.heal();

        scene.assert_proposes("main", "v2.5.3");
        let pull = scene.github.open_pull("main");
        assert!(
            pull.title.contains("v2.5.3") && pull.body.contains("v2.5.3"),
            "{}",
            pull.body
        );
    }
}
