//! Decides which repository's request is sent next.
//!
//! Each repository has a lane. Lanes are served in the order that they came, so that a token is used
//! while it is young. But none may fill the window while others have work, and one that keeps failing
//! goes last.

use std::collections::{BTreeSet, HashMap, VecDeque};

/// The window is split evenly among up to this many lanes.
const SHARES: usize = 4;
/// Failed attempts in a row that send a lane to the back.
const MAX_FAILURES: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LaneId(usize);

pub struct Queue<T> {
    ids: HashMap<String, LaneId>,
    lanes: Vec<Lane<T>>,
    /// The lanes in which something waits, by whether they are failing.
    order: BTreeSet<(bool, LaneId)>,
    busy_lanes: usize,
    waiting: usize,
    in_flight: usize,
}

struct Lane<T> {
    waiting: VecDeque<T>,
    in_flight: usize,
    failures: usize,
}

impl<T> Lane<T> {
    fn is_busy(&self) -> bool {
        self.in_flight > 0 || !self.waiting.is_empty()
    }

    fn is_failing(&self) -> bool {
        self.failures >= MAX_FAILURES
    }
}

impl<T> Queue<T> {
    pub fn new() -> Self {
        Self {
            ids: HashMap::new(),
            lanes: Vec::new(),
            order: BTreeSet::new(),
            busy_lanes: 0,
            waiting: 0,
            in_flight: 0,
        }
    }

    pub fn lane(&mut self, repository: &str) -> LaneId {
        *self.ids.entry(repository.to_owned()).or_insert_with(|| {
            self.lanes.push(Lane {
                waiting: VecDeque::new(),
                in_flight: 0,
                failures: 0,
            });
            LaneId(self.lanes.len() - 1)
        })
    }

    pub fn waiting(&self) -> usize {
        self.waiting
    }

    pub fn push(&mut self, id: LaneId, waiter: T, is_urgent: bool) {
        self.waiting += 1;
        self.change(id, |lane| match is_urgent {
            true => lane.waiting.push_front(waiter),
            false => lane.waiting.push_back(waiter),
        });
    }

    /// The lane that may send, if a window of this size has room.
    pub fn next(&self, window: usize) -> Option<LaneId> {
        if self.in_flight >= window {
            return None;
        }
        let share = window.div_ceil(self.busy_lanes.clamp(1, SHARES));
        let mut lanes = self.order.iter().map(|(_, id)| *id);
        lanes.find(|id| self.lanes[id.0].in_flight < share)
    }

    pub fn pop(&mut self, id: LaneId) -> Option<T> {
        let waiter = self.change(id, |lane| lane.waiting.pop_front())?;
        self.waiting -= 1;
        Some(waiter)
    }

    pub fn start(&mut self, id: LaneId) {
        self.in_flight += 1;
        self.change(id, |lane| lane.in_flight += 1);
    }

    pub fn finish(&mut self, id: LaneId) {
        self.in_flight -= 1;
        self.change(id, |lane| lane.in_flight -= 1);
    }

    pub fn served(&mut self, id: LaneId) {
        self.change(id, |lane| lane.failures = 0);
    }

    pub fn failed(&mut self, id: LaneId) {
        self.change(id, |lane| lane.failures += 1);
    }

    fn change<R>(&mut self, id: LaneId, change: impl FnOnce(&mut Lane<T>) -> R) -> R {
        let lane = &mut self.lanes[id.0];
        self.order.remove(&(lane.is_failing(), id));
        self.busy_lanes -= usize::from(lane.is_busy());
        let result = change(lane);
        self.busy_lanes += usize::from(lane.is_busy());
        if !lane.waiting.is_empty() {
            self.order.insert((lane.is_failing(), id));
        }
        result
    }
}
