//! Which slot of an earlier text each of today's is.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;

use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::slots::{Line, Text};

/// For each slot of `now`, its index in `then`. `None` for one that is new.
pub fn align(now: &Text, then: &Text) -> Vec<Option<usize>> {
    let mut pairs = Pairs {
        of_now: vec![None; now.lines.len()],
        of_then: vec![None; then.lines.len()],
    };
    for (line, earlier) in equal_lines(now, then, |line| line.shape) {
        pairs.join(line, earlier);
    }
    // A line that is still there was not edited: in a list of releases, another was added beside it.
    // Without a neighbour to vouch for it, it may be a dependency that has come to have that number.
    for (line, earlier) in equal_lines(now, then, |line| line.text) {
        let beside = |text: &Text, line: usize, step| {
            Some(text.lines.get(line.checked_add_signed(step)?)?.shape)
        };
        if [-1, 1]
            .iter()
            .any(|step| beside(now, line, *step) == beside(then, earlier, *step))
        {
            pairs.join(line, earlier);
        }
    }
    // What is left has moved within the file.
    pairs.match_the_rest(now, then, |line| line.text);
    pairs.match_the_rest(now, then, |line| line.shape);

    let mut slots = vec![None; now.slots.len()];
    let mut is_taken = vec![false; then.slots.len()];
    for (line, earlier) in now.lines.iter().zip(&pairs.of_now) {
        let earlier = earlier.map_or(0..0, |earlier| then.lines[earlier].slots.clone());
        for (slot, earlier) in line.slots.clone().zip(earlier) {
            (slots[slot], is_taken[earlier]) = (Some(earlier), true);
        }
    }
    // On a line that was reworded, a slot is known by its word, if all with that word agree.
    let open_then = agreeing(then, (0..then.slots.len()).filter(|slot| !is_taken[*slot]));
    let open_now = agreeing(
        now,
        (0..now.slots.len()).filter(|slot| slots[*slot].is_none()),
    );
    for (slot, earlier) in slots.iter_mut().enumerate() {
        let context = now.context(slot);
        if earlier.is_none() && open_now.get(&context).is_some_and(Option::is_some) {
            *earlier = open_then.get(&context).copied().flatten();
        }
    }
    slots
}

/// The lines of `now` and `then` that a diff of their `key`s finds equal.
fn equal_lines<'a, K: Ord + Hash>(
    now: &Text<'a>,
    then: &Text<'a>,
    key: fn(&Line<'a>) -> K,
) -> Vec<(usize, usize)> {
    // Lines that only one side has cannot pair, and would make the diff quadratic.
    let shared = |text: &Text<'a>, other: &Text<'a>| -> (Vec<usize>, Vec<K>) {
        let others: HashSet<K> = other.lines.iter().map(key).collect();
        text.lines
            .iter()
            .map(key)
            .enumerate()
            .filter(|(_, key)| others.contains(key))
            .unzip()
    };
    let ((lines, keys), (earlier, earlier_keys)) = (shared(now, then), shared(then, now));
    let mut pairs = Vec::new();
    for operation in capture_diff_slices(Algorithm::Patience, &earlier_keys, &keys) {
        if let DiffOp::Equal {
            old_index,
            new_index,
            len,
        } = operation
        {
            pairs.extend(
                (0..len).map(|offset| (lines[new_index + offset], earlier[old_index + offset])),
            );
        }
    }
    pairs
}

/// For each context of `slots`, one of those that have it, or `None` if they hold different things.
fn agreeing<'a>(
    text: &Text<'a>,
    slots: impl Iterator<Item = usize>,
) -> HashMap<(&'a str, &'a str), Option<usize>> {
    let mut by_context = HashMap::new();
    for slot in slots {
        let known = by_context.entry(text.context(slot)).or_insert(Some(slot));
        *known = known.filter(|known| text.slot(*known) == text.slot(slot));
    }
    by_context
}

/// Which line of the other text each line is.
struct Pairs {
    of_now: Vec<Option<usize>>,
    of_then: Vec<Option<usize>>,
}

impl Pairs {
    /// Pairs the lines of equal `key` that have no partner, in order.
    fn match_the_rest<'a, K: Eq + Hash>(
        &mut self,
        now: &Text<'a>,
        then: &Text<'a>,
        key: fn(&Line<'a>) -> K,
    ) {
        let mut open: HashMap<K, VecDeque<usize>> = HashMap::new();
        for (index, line) in then.lines.iter().enumerate() {
            if self.of_then[index].is_none() && !line.slots.is_empty() {
                open.entry(key(line)).or_default().push_back(index);
            }
        }
        for (index, line) in now.lines.iter().enumerate() {
            if self.of_now[index].is_none()
                && let Some(earlier) = open.get_mut(&key(line)).and_then(VecDeque::pop_front)
            {
                self.join(index, earlier);
            }
        }
    }

    /// Their partners so far are left with none.
    fn join(&mut self, line: usize, earlier: usize) {
        if let Some(former) = self.of_now[line].replace(earlier) {
            self.of_then[former] = None;
        }
        if let Some(former) = self.of_then[earlier].replace(line) {
            self.of_now[former] = None;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_slot_is_found_as_it_was() {
        for (now, then, expected) in [
            ("a: 1.2\nb: 1.2\n", "a: 1.1\nb: 1.2\n", "1.1 1.2"),
            ("- 1.2\n- 1.1\n", "- 1.1\n", "new 1.1"),
            ("- 1.1\n- 1.2\n", "- 1.0\n- 1.1\n", "1.0 1.1"),
            (
                "b: 2.2\nx\ny\na: 1.2\n",
                "a: 1.1\nx\ny\n  b: 2.1\n",
                "2.1 1.1",
            ),
            (
                "Run staging.io/a/app:canary.\n",
                "Then run\nghcr.io/a/app:v1.1 once\n",
                "v1.1",
            ),
            (
                "V ?= 1.2 # ours\nAPI_V ?= 1.2\nREF ?= main\n",
                "V ?= 1.2\n",
                "1.2 new new",
            ),
            (
                "app\n<v>1.3-dev</v>\ndep\n<v>1.2</v>\n",
                "app\n<v>1.2</v>\ndep\n<v>1.1</v>\n",
                "1.2 1.1",
            ),
            ("tool: 1.2\n", "app: 1.1\n", "new"),
        ] {
            let (now, then) = (Text::read(now, &[]), Text::read(then, &[]));
            let found: Vec<_> = align(&now, &then)
                .iter()
                .map(|slot| slot.map_or("new", |slot| then.slot(slot)))
                .collect();
            assert_eq!(found.join(" "), expected, "{}", now.text);
        }
    }
}
