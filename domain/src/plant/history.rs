//! The audit as a list of writes. It is read from its end, so the newest writes cost little however long it is.

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::Timestamp;

use super::{APPROVAL_LIFETIME, AuditEntry, AuditEvent, ConfirmedBy, PointPattern, history_sieve::Sieve};

/// The default finds everything.
#[derive(Debug, Clone, Default)]
pub struct HistoryQuery {
    pub projects: Option<Vec<String>>,
    pub point: Option<PointPattern>,
    pub caller: Option<String>,
    pub request_id: Option<String>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    /// Leaves out the pauses and their ends.
    pub only_writes: bool,
    /// Only this many of the newest.
    pub limit: Option<usize>,
}

#[derive(Debug, Default)]
pub struct History {
    /// One entry per write, newest first: its outcome, with the time at which it began.
    pub writes: Vec<AuditEntry>,
    /// Whether the limit left older ones out.
    pub has_more: bool,
    /// For each file or table, how many of the lines that were looked at cannot be read.
    pub unreadable: BTreeMap<String, usize>,
    /// The files that could not be read to their end, each with its cause.
    pub broken_files: Vec<String>,
}

/// Takes an audit's lines from the newest to the oldest, until it `is_done`.
pub struct HistorySearch {
    query: HistoryQuery,
    sieve: Sieve,
    history: History,
    /// The request ids of the writes that have ceased to wait for a person, whether or not `history` has them.
    decided: HashSet<String>,
    /// The request ids in `history`: a copy of a file must not show its writes twice.
    found: HashSet<String>,
    /// By request id, the outcomes whose intent is still to come.
    outcomes: HashMap<String, AuditEntry>,
}

impl History {
    /// No process may have been there to note that a write's time ran out.
    pub fn expire_old_questions(&mut self, now: Timestamp) {
        for write in &mut self.writes {
            if write.event == AuditEvent::Pending && write.time <= now - APPROVAL_LIFETIME {
                write.event = AuditEvent::Expired;
            }
        }
    }
}

impl HistorySearch {
    pub fn new(query: HistoryQuery) -> Self {
        Self {
            sieve: Sieve::new(&query),
            query,
            history: History::default(),
            decided: HashSet::new(),
            found: HashSet::new(),
            outcomes: HashMap::new(),
        }
    }

    pub fn is_done(&self) -> bool {
        let has_outcome = self
            .history
            .writes
            .first()
            .is_some_and(|write| write.event != AuditEvent::Unknown);
        self.history.has_more || (self.query.request_id.is_some() && has_outcome)
    }

    /// `source` names the line's file or table.
    pub fn take_line(&mut self, source: &str, line: &[u8]) {
        let line = line.trim_ascii();
        if line.is_empty() || self.sieve.rules_out(line) {
            return;
        }
        match serde_json::from_slice(line) {
            Ok(entry) if self.query.is_about(&entry) => self.take(entry),
            Ok(_) => {}
            Err(_) => *self.history.unreadable.entry(source.to_owned()).or_default() += 1,
        }
    }

    pub fn finish(mut self) -> History {
        // Their intents are in a file that is gone, or were never stored.
        for outcome in std::mem::take(&mut self.outcomes).into_values() {
            if self.is_new_and_wanted(&outcome) {
                let writes = &mut self.history.writes;
                let newer = writes.iter().take_while(|write| write.time > outcome.time).count();
                writes.insert(newer, outcome);
            }
        }
        let limit = self.query.limit.unwrap_or(usize::MAX);
        self.history.has_more |= self.history.writes.len() > limit;
        self.history.writes.truncate(limit);
        self.history
    }

    fn take(&mut self, entry: AuditEntry) {
        let is_a_no = matches!(entry.event, AuditEvent::Denied | AuditEvent::Expired);
        if is_a_no || matches!(entry.confirmed_by, Some(ConfirmedBy::Browser(_))) {
            self.decided.insert(entry.request_id.clone());
        }
        match entry.event {
            AuditEvent::Pending if self.decided.contains(&entry.request_id) => {}
            // A slow store may keep an intent after the line that says that it was given up.
            AuditEvent::NotSent if self.found.contains(&entry.request_id) => {
                let writes = self.history.writes.iter_mut();
                for write in writes.filter(|write| write.request_id == entry.request_id) {
                    write.event = entry.event;
                    write.detail.clone_from(&entry.detail);
                }
            }
            AuditEvent::Sent | AuditEvent::NotSent | AuditEvent::RefusedByPlatform | AuditEvent::Unknown => {
                self.outcomes.insert(entry.request_id.clone(), entry);
            }
            AuditEvent::Intent => match self.outcomes.remove(&entry.request_id) {
                Some(outcome) => self.add(AuditEntry {
                    time: entry.time,
                    ..outcome
                }),
                // Nothing followed, so the write may or may not have arrived.
                None => self.add(AuditEntry {
                    event: AuditEvent::Unknown,
                    ..entry
                }),
            },
            AuditEvent::Paused | AuditEvent::Resumed if self.query.only_writes => {}
            _ => self.add(entry),
        }
    }

    fn is_new_and_wanted(&mut self, write: &AuditEntry) -> bool {
        self.query.covers(write.time) && self.found.insert(write.request_id.clone())
    }

    fn add(&mut self, write: AuditEntry) {
        if !self.is_new_and_wanted(&write) {
            return;
        }
        if Some(self.history.writes.len()) == self.query.limit {
            self.history.has_more = true;
        } else {
            self.history.writes.push(write);
        }
    }
}

impl HistoryQuery {
    /// Both lines of a write get the same answer.
    fn is_about(&self, entry: &AuditEntry) -> bool {
        let names_point = |pattern: &PointPattern| {
            entry
                .points
                .iter()
                .any(|point| pattern.matches_in_any_case(&point.point_id))
        };
        let is_caller = |caller: &String| {
            entry
                .caller
                .as_ref()
                .is_some_and(|own| own.eq_ignore_ascii_case(caller))
        };
        self.projects
            .as_ref()
            .is_none_or(|projects| projects.contains(&entry.project))
            && self.request_id.as_ref().is_none_or(|id| *id == entry.request_id)
            && self.caller.as_ref().is_none_or(is_caller)
            && self.point.as_ref().is_none_or(names_point)
    }

    fn covers(&self, time: Timestamp) -> bool {
        (self.since.unwrap_or(Timestamp::MIN)..=self.until.unwrap_or(Timestamp::MAX)).contains(&time)
    }
}
