//! The client against random registries, on a paused clock. `SIMULATION_RUNS` tries more of them.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use futures_util::future::{BoxFuture, join_all};
use reqwest::{StatusCode, Url};
use tokio::time::{Instant, sleep};

use super::request::HttpRequest;
use super::response::HttpResponse;
use super::wire::{Wire, WireError};
use super::{Client, Endpoints, Failure, Settings};
use crate::image::{Digest, ImageRef};

#[derive(Clone, Copy, Debug)]
enum Limit {
    /// A rate a second, and a burst.
    Bucket(f64, f64),
    /// So many requests in each span of so many seconds.
    Window(f64, f64),
}

impl Limit {
    /// At the pace that can be kept up.
    fn most_requests(self, seconds: f64) -> f64 {
        match self {
            Self::Bucket(rate, _) => (rate * seconds).ceil(),
            Self::Window(quota, span) => quota * (seconds / span).ceil(),
        }
    }

    fn least_seconds(self, requests: usize) -> f64 {
        match self {
            Self::Bucket(rate, burst) => (requests as f64 - burst) / rate,
            Self::Window(quota, span) => ((requests as f64 / quota).ceil() - 1.0) * span,
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Scenario {
    limit: Limit,
    limits_tokens: bool,
    says_when_to_retry: bool,
    repositories: usize,
    tags: usize,
    latency: f64,
    token_lifetime: u64,
    states_lifetime: bool,
    /// How a token that has run out is answered: 401 or 403.
    expiry_status: u16,
    stalls: f64,
    errors: f64,
    is_multiplexed: bool,
    /// The first repository is private, and the second never answers.
    has_private: bool,
    has_silent: bool,
}

const PLAIN: Scenario = Scenario {
    limit: Limit::Bucket(1e6, 1e6),
    limits_tokens: true,
    says_when_to_retry: true,
    repositories: 1,
    tags: 1,
    latency: 0.05,
    token_lifetime: 300,
    states_lifetime: true,
    expiry_status: 401,
    stalls: 0.0,
    errors: 0.0,
    is_multiplexed: false,
    has_private: false,
    has_silent: false,
};

impl Scenario {
    /// With two to five minutes of work at the limit.
    fn random(rng: &mut Rng) -> Self {
        let rate = 50_f64.powf(rng.f64());
        let limit = match rng.u8(..3) {
            0 => Limit::Bucket(rate, f64::from(rng.u8(2..5))),
            1 => Limit::Bucket(rate, (rate * (1.0 + 9.0 * rng.f64())).ceil()),
            _ => {
                let span = [1.0, 10.0, 30.0, 60.0][rng.usize(..4)];
                Limit::Window((rate * span).ceil(), span)
            }
        };
        let tags = [1, 2, 5, 10, 20][rng.usize(..5)];
        let mut scenario = Self {
            limit,
            says_when_to_retry: rng.bool(),
            tags,
            latency: 0.01 + 0.2 * rng.f64(),
            token_lifetime: [5, 10, 60, 300][rng.usize(..4)],
            states_lifetime: rng.u8(..4) > 0,
            expiry_status: [401, 401, 403][rng.usize(..3)],
            stalls: 0.01 * rng.f64(),
            errors: 0.03 * rng.f64(),
            is_multiplexed: rng.bool(),
            limits_tokens: rng.u8(..3) > 0,
            ..PLAIN
        };
        let seconds = 120.0 + 180.0 * rng.f64();
        while scenario.least_seconds() < seconds {
            scenario.repositories += 1;
        }
        scenario
    }

    /// For the challenge, a request for each tag, and as few tokens as last for those.
    fn least_seconds(&self) -> f64 {
        let per_token = self.limit.most_requests(self.token_lifetime as f64) as usize - 1;
        let tokens = if self.limits_tokens {
            self.tags.div_ceil(per_token)
        } else {
            0
        };
        self.limit
            .least_seconds(1 + self.repositories * (tokens + self.tags))
    }
}

#[derive(Clone)]
struct Registry {
    scenario: Scenario,
    started: Instant,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    rng: Rng,
    /// What the limit has counted, as of that many seconds.
    used: (f64, f64),
    requests: usize,
    refusals: usize,
    in_flight: usize,
    most_in_flight: usize,
}

impl Registry {
    /// Counts a request, or gives the seconds until one would be admitted.
    fn admit(&self, state: &mut State, now: f64) -> Result<(), f64> {
        let (used, then) = state.used;
        let (used, wait) = match self.scenario.limit {
            Limit::Bucket(rate, burst) => {
                let used = (used - (now - then) * rate).max(0.0);
                (used, (used + 1.0 - burst) / rate)
            }
            Limit::Window(_, span) if (now / span).floor() > (then / span).floor() => (0.0, 0.0),
            Limit::Window(quota, span) => {
                (used, if used < quota { 0.0 } else { span - now % span })
            }
        };
        if wait > 0.0 {
            return Err(wait);
        }
        state.used = (used + 1.0, now);
        Ok(())
    }

    /// `None` for a stall.
    fn answer(&self, request: &HttpRequest, sent: Instant) -> Option<HttpResponse> {
        let (scenario, state) = (&self.scenario, &mut *self.state.lock().unwrap());
        let now = self.started.elapsed().as_secs_f64();
        let response = |status: u16, header: (&'static str, String), body: String| HttpResponse {
            status: StatusCode::from_u16(status).unwrap(),
            headers: [(header.0.parse().unwrap(), header.1.parse().unwrap())]
                .into_iter()
                .collect(),
            body: body.into(),
            is_truncated: false,
            url: request.url.clone(),
            sent,
            is_multiplexed: scenario.is_multiplexed,
        };
        let bare = |status| response(status, ("server", "simulated".into()), String::new());
        let path = request.url.path();
        state.requests += 1;
        if (scenario.limits_tokens || path != "/token")
            && let Err(wait) = self.admit(state, now)
        {
            state.refusals += 1;
            return Some(match scenario.says_when_to_retry {
                true => response(429, ("retry-after", wait.ceil().to_string()), String::new()),
                false => bare(429),
            });
        }
        if state.rng.f64() < scenario.stalls || (scenario.has_silent && path.contains("/r1/")) {
            return None;
        }
        if state.rng.f64() < scenario.errors {
            return Some(bare(503));
        }
        if path == "/token" {
            let lifetime = if scenario.states_lifetime {
                scenario.token_lifetime
            } else {
                0
            };
            let body = format!(r#"{{"token": "{now}", "expires_in": {lifetime}}}"#);
            return Some(response(
                200,
                ("content-type", "application/json".into()),
                body,
            ));
        }
        let token = request
            .authorization
            .as_ref()
            .map(|header| header.to_str().unwrap());
        let issued: Option<f64> = token.map(|token| token["Bearer ".len()..].parse().unwrap());
        let challenge = || {
            response(
                401,
                ("www-authenticate", r#"Bearer realm="/token""#.into()),
                String::new(),
            )
        };
        Some(
            match issued.map(|issued| now - issued < scenario.token_lifetime as f64) {
                Some(true) if scenario.has_private && path.contains("/r0/") => bare(403),
                Some(true) => response(
                    200,
                    ("docker-content-digest", Digest::of(b"").to_string()),
                    String::new(),
                ),
                Some(false) if scenario.expiry_status == 403 => bare(403),
                Some(false) | None => challenge(),
            },
        )
    }
}

impl Wire for Registry {
    fn exchange<'a>(
        &'a self,
        request: &'a HttpRequest,
        _: Url,
    ) -> BoxFuture<'a, Result<HttpResponse, WireError>> {
        Box::pin(async move {
            let sent = Instant::now();
            let one_way = {
                let mut state = self.state.lock().unwrap();
                state.in_flight += 1;
                state.most_in_flight = state.most_in_flight.max(state.in_flight);
                Duration::from_secs_f64(self.scenario.latency / 2.0 + 0.002 * state.rng.f64())
            };
            sleep(one_way).await;
            let Some(response) = self.answer(request, sent) else {
                return std::future::pending().await;
            };
            sleep(one_way).await;
            self.state.lock().unwrap().in_flight -= 1;
            Ok(response)
        })
    }

    fn reconnect(&self, _: Instant) {}
}

#[derive(Debug, Default)]
struct Run {
    found: usize,
    denied: usize,
    missing: usize,
    unknown: usize,
    seconds: f64,
    requests: usize,
    refusals: usize,
    most_in_flight: usize,
    longest_wait_told: Duration,
}

async fn run(host: &str, scenario: Scenario, concurrency: Option<usize>) -> Run {
    fastrand::seed(0);
    let state = State {
        rng: Rng::with_seed(0),
        ..State::default()
    };
    let registry = Registry {
        scenario,
        started: Instant::now(),
        state: Arc::new(Mutex::new(state)),
    };
    let told = Arc::new(Mutex::new(Duration::ZERO));
    let (wire, longest) = (registry.clone(), told.clone());
    let client = Client::new(Settings {
        endpoints: Endpoints::default(),
        anonymous: true,
        concurrency,
        timeout: Duration::from_secs(30),
        log: Arc::new(|_| ()),
        held_back: Arc::new(move |_, wait| {
            let mut longest = longest.lock().unwrap();
            *longest = wait.max(*longest);
        }),
        connect: Arc::new(move |_| Box::new(wire.clone())),
    });
    let images: Vec<ImageRef> = (0..scenario.repositories * scenario.tags)
        .map(|n| {
            format!("{host}/a/r{}:v{n}", n / scenario.tags)
                .parse()
                .unwrap()
        })
        .collect();
    let mut run = Run::default();
    for answer in join_all(images.iter().map(|image| client.resolve(image))).await {
        *match answer {
            Ok(_) => &mut run.found,
            Err(Failure::Denied(_)) => &mut run.denied,
            Err(Failure::Missing) => &mut run.missing,
            Err(Failure::Unknown(_)) => &mut run.unknown,
        } += 1;
    }
    let state = registry.state.lock().unwrap();
    Run {
        seconds: registry.started.elapsed().as_secs_f64(),
        requests: state.requests,
        refusals: state.refusals,
        most_in_flight: state.most_in_flight,
        longest_wait_told: *told.lock().unwrap(),
        ..run
    }
}

const HOST: &str = "registry.acme.internal";

#[tokio::test(start_paused = true)]
async fn any_limit_gives_true_verdicts_in_little_more_than_the_least_time() {
    let runs = std::env::var("SIMULATION_RUNS").map_or(24, |runs| runs.parse().unwrap());
    let (mut faults, mut ratios, mut refused) = (Vec::new(), Vec::new(), Vec::new());
    for seed in 0..runs {
        let scenario = Scenario::random(&mut Rng::with_seed(seed));
        let run = run(HOST, scenario, None).await;
        let ratio = run.seconds / scenario.least_seconds();
        if run.found != scenario.repositories * scenario.tags || ratio > 1.3 {
            faults.push(format!("{seed}: {ratio:.2} {scenario:.2?} {run:.1?}"));
        }
        ratios.push(ratio);
        refused.push(run.refusals as f64 / run.requests as f64);
    }
    for (name, mut figures) in [("times the least time", ratios), ("share refused", refused)] {
        figures.sort_by(f64::total_cmp);
        eprintln!(
            "{name}: median {:.2}, most {:.2}",
            figures[figures.len() / 2],
            figures[figures.len() - 1]
        );
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[tokio::test(start_paused = true)]
async fn a_strict_host_gets_few_refusals() {
    let strict = |limit, repositories, tags| Scenario {
        limit,
        repositories,
        tags,
        token_lifetime: 5,
        ..PLAIN
    };
    for (host, scenario, most_refusals) in [
        (HOST, strict(Limit::Bucket(10.0, 10.0), 150, 1), 60),
        (HOST, strict(Limit::Bucket(1.0, 1.0), 60, 1), 50),
        (HOST, strict(Limit::Window(120.0, 60.0), 20, 10), 40),
        ("public.ecr.aws", strict(Limit::Bucket(1.0, 2.0), 60, 1), 0),
    ] {
        let run = run(host, scenario, None).await;
        assert_eq!(run.found, scenario.repositories * scenario.tags, "{run:?}");
        assert!(run.refusals <= most_refusals, "{scenario:?} {run:?}");
        assert!(run.longest_wait_told > Duration::from_secs(10), "{run:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_private_repository_is_still_denied_under_a_limit() {
    let limit = Limit::Bucket(0.5, 1.0);
    let run = run(
        HOST,
        Scenario {
            limit,
            repositories: 2,
            tags: 50,
            has_private: true,
            ..PLAIN
        },
        None,
    )
    .await;
    assert_eq!((run.denied, run.found, run.missing), (50, 50, 0), "{run:?}");
}

#[tokio::test(start_paused = true)]
async fn a_private_repository_is_still_denied_by_a_slow_host_with_one_request_in_flight() {
    let run = run(
        HOST,
        Scenario {
            repositories: 9,
            latency: 0.8,
            has_private: true,
            ..PLAIN
        },
        Some(1),
    )
    .await;
    assert_eq!((run.denied, run.found), (1, 8), "{run:?}");
}

#[tokio::test(start_paused = true)]
async fn a_silent_repository_costs_the_others_nothing_and_the_run_one_timeout() {
    let run = run(
        HOST,
        Scenario {
            repositories: 3,
            tags: 100,
            has_silent: true,
            ..PLAIN
        },
        None,
    )
    .await;
    assert_eq!((run.found, run.unknown), (200, 100));
    assert!(run.seconds < 30.0, "{run:?}");
}

#[tokio::test(start_paused = true)]
async fn the_window_grows_only_by_default_on_a_quick_multiplexed_host() {
    for (is_multiplexed, latency, concurrency, expected) in [
        (true, 0.05, None, 256),
        (true, 0.05, Some(32), 32),
        (true, 1.5, None, 32),
        (false, 0.05, None, 32),
    ] {
        let scenario = Scenario {
            repositories: 100,
            tags: 10,
            is_multiplexed,
            latency,
            ..PLAIN
        };
        let run = run(HOST, scenario, concurrency).await;
        assert_eq!((run.most_in_flight, run.requests), (expected, 1101));
    }
}
