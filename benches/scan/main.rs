//! Times `tagbuoy list` against `rg -c image` on generated trees: `cargo bench --bench scan`.
//!
//! It exits 1 if a target is missed. With a folder as its argument, it leaves the trees there.

mod trees;

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use trees::Generate;

const MAX_RATIO_TO_RIPGREP: f64 = 6.0;
const MAX_MEMORY_MIB: f64 = 64.0;
/// Ten times the input may take this many times as long: linear, with room for noise.
const MAX_GROWTH: f64 = 13.0;

struct Measurement {
    time: Duration,
    ratio: f64,
    memory: Option<f64>,
}

fn main() -> io::Result<ExitCode> {
    let scratch = tempfile::tempdir()?;
    let kept = std::env::args()
        .skip(1)
        .find(|arg| !arg.starts_with('-'))
        .map(PathBuf::from);
    let root = kept.as_deref().unwrap_or(scratch.path());
    let shapes: [(&str, &str, Generate); 4] = [
        ("mixed", "files", trees::mixed),
        ("manifests", "files", trees::manifests),
        ("yaml", "references in one file", trees::one_stream),
        ("json", "references on one line", trees::one_line),
    ];
    let mut misses = Vec::new();
    println!(
        "| Input | References | `list` | `rg -c image` | Ratio | Peak memory |\n|---|--:|--:|--:|--:|--:|"
    );
    for (name, unit, generate) in shapes {
        let at = |size: usize| {
            let folder = root.join(format!("{name}-{size}"));
            let references = generate(&folder, size)?;
            measure(&format!("{name}, {size} {unit}"), &folder, references)
        };
        let (small, large) = (at(10_000)?, at(100_000)?);
        let targets = [
            (
                unit != "files" || small.ratio <= MAX_RATIO_TO_RIPGREP,
                "ratio to ripgrep",
            ),
            (
                small.memory.is_none_or(|memory| memory < MAX_MEMORY_MIB),
                "memory",
            ),
            (
                large.time.div_duration_f64(small.time) <= MAX_GROWTH,
                "linear growth",
            ),
        ];
        misses.extend(
            targets
                .iter()
                .filter(|(holds, _)| !holds)
                .map(|(_, target)| format!("{name}: {target}")),
        );
    }
    misses.iter().for_each(|miss| eprintln!("missed: {miss}"));
    Ok(ExitCode::from(u8::from(!misses.is_empty())))
}

fn measure(title: &str, folder: &Path, references: usize) -> io::Result<Measurement> {
    let mut list = Command::new(env!("CARGO_BIN_EXE_tagbuoy"));
    list.args([
        "list",
        "--image",
        trees::OWN,
        "--format",
        "json",
        "--endpoint",
        "*=http://127.0.0.1:9",
    ]);
    list.current_dir(folder)
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    let (output, memory) = output_and_peak(&mut list)?;
    let found = serde_json::from_slice::<serde_json::Value>(&output)?["references"]
        .as_array()
        .map(Vec::len);
    assert_eq!(found, Some(references), "{title}");

    let mut ripgrep = Command::new("rg");
    ripgrep.args(["-c", "image", "."]).current_dir(folder);
    // Taking turns spreads the machine's noise over both.
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..9 {
        ours.push(timed(&mut list)?);
        theirs.push(timed(&mut ripgrep)?);
    }
    let (time, baseline) = (median(ours), median(theirs));
    let ratio = time.div_duration_f64(baseline);
    let shown = memory.map_or("not measured".into(), |memory| format!("{memory:.0} MiB"));
    println!(
        "| {title} | {references} | {} ms | {} ms | {ratio:.1} | {shown} |",
        time.as_millis(),
        baseline.as_millis()
    );
    Ok(Measurement {
        time,
        ratio,
        memory,
    })
}

fn timed(command: &mut Command) -> io::Result<Duration> {
    let start = Instant::now();
    assert!(command.stdout(Stdio::null()).status()?.success());
    Ok(start.elapsed())
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// The process cannot end while its output is unread, so Linux still has its peak to show.
fn output_and_peak(command: &mut Command) -> io::Result<(Vec<u8>, Option<f64>)> {
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let mut stdout = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
    let (mut output, mut peak) = (Vec::new(), None);
    while (&mut stdout).take(1 << 16).read_to_end(&mut output)? > 0 {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kibibytes = status
            .split_whitespace()
            .skip_while(|word| *word != "VmHWM:")
            .nth(1);
        peak = kibibytes
            .and_then(|number| number.parse::<f64>().ok())
            .map(|number| number / 1024.0)
            .or(peak);
    }
    child.wait()?;
    Ok((output, peak))
}
