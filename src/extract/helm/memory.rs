//! How much memory and work a chart has taken.
//!
//! A template can build anything, so its values are weighed as they come and go. The counts are
//! for each thread, since a chart is rendered on one, and a value outlives any one run.

use std::cell::Cell;

use super::limit::{BYTES_PER_STEP, MAX_CHART_STEPS, MAX_HELD_BYTES};

thread_local! {
    static HELD_BYTES: Cell<usize> = const { Cell::new(0) };
    static STEPS: Cell<usize> = const { Cell::new(0) };
}

/// Gives the next chart its whole allowance.
pub fn start_chart() {
    HELD_BYTES.set(0);
    STEPS.set(0);
}

pub fn count_work(steps: usize) {
    STEPS.set(STEPS.get().saturating_add(steps));
}

/// Counts the work of copying or searching so many bytes.
pub fn count_bytes(bytes: usize) {
    count_work(bytes / BYTES_PER_STEP);
}

/// Whether the chart has taken all its memory or all its work.
pub fn is_spent() -> bool {
    HELD_BYTES.get() > MAX_HELD_BYTES || STEPS.get() > MAX_CHART_STEPS
}

pub fn hold(bytes: usize) {
    HELD_BYTES.set(HELD_BYTES.get().saturating_add(bytes));
}

pub fn release(bytes: usize) {
    HELD_BYTES.set(HELD_BYTES.get().saturating_sub(bytes));
}
