//! What goes to stderr while a command runs, and stopping on a signal.

use std::io::Write;

use indicatif::{ProgressBar, ProgressStyle};

use crate::commands::Event;
use crate::output::Detail;
use crate::text::printable;

const INTERRUPTED: i32 = 130;
#[cfg(unix)]
const TERMINATED: i32 = 143;

/// The progress bar and the log lines. The bar is drawn only on a terminal.
#[derive(Clone)]
pub struct Progress {
    bar: ProgressBar,
    detail: Detail,
}

impl Progress {
    pub fn new(detail: Detail) -> Self {
        let style =
            ProgressStyle::with_template("asking registries [{bar:12}] {pos}/{len} {wide_msg}")
                .map(|style| style.progress_chars("=> "));
        Self {
            bar: ProgressBar::new(0)
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar())),
            detail,
        }
    }

    pub fn show(&self, event: Event) {
        match event {
            Event::LookupsStarted(_) | Event::LookupDone | Event::HeldBack(..)
                if self.detail == Detail::Quiet => {}
            Event::LookupsStarted(count) => self.bar.inc_length(count as u64),
            Event::LookupDone => self.bar.inc(1),
            Event::HeldBack(host, wait) => self.bar.set_message(match wait.as_secs() {
                0 => String::new(),
                seconds => format!("held back by {host} for about {seconds}s"),
            }),
            Event::Request(_) if self.detail != Detail::Full => {}
            Event::Step(_) if self.detail == Detail::Quiet => {}
            Event::Request(line) | Event::Step(line) => {
                let _ = self
                    .bar
                    .suspend(|| writeln!(std::io::stderr(), "{}", printable(line)));
            }
        }
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }

    /// Exits on a signal. A thread of its own waits for it, since the command may be blocked on git or stdin.
    pub fn stop_on_interrupt(&self) {
        let progress = self.clone();
        let watch = move || {
            let Ok(runtime) = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()
            else {
                return;
            };
            if let Ok(code) = runtime.block_on(stop_signal()) {
                let _no_write_under_way = crate::worktree::hold_writes();
                progress.clear();
                let _ = writeln!(
                    std::io::stderr(),
                    "interrupted; nothing is half written, and running it again carries on"
                );
                std::process::exit(code);
            }
        };
        // If the thread cannot start, a signal still ends the process by default.
        let _ = std::thread::Builder::new().spawn(watch);
    }
}

/// Waits for Ctrl-C, or for the SIGTERM with which a CI system cancels a job. Gives the exit code.
#[cfg(unix)]
async fn stop_signal() -> std::io::Result<i32> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    tokio::select! {
        interrupt = tokio::signal::ctrl_c() => interrupt.map(|()| INTERRUPTED),
        _ = terminate.recv() => Ok(TERMINATED),
    }
}

#[cfg(not(unix))]
async fn stop_signal() -> std::io::Result<i32> {
    tokio::signal::ctrl_c().await.map(|()| INTERRUPTED)
}
