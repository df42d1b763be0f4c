use std::{collections::HashMap, sync::Arc};

use jiff::Timestamp;
use opsgate_domain::{
    plant::{AuditEntry, AuditEvent, AuditFilter, AuditLog},
    store::StoreError,
};

/// Reads the audit as a list of writes.
pub struct WriteHistory {
    pub audit: Arc<dyn AuditLog>,
}

#[derive(Default)]
pub struct HistoryQuery {
    pub filter: AuditFilter,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

pub struct History {
    /// One entry per write, oldest first: its outcome, with the time at which it began.
    pub writes: Vec<AuditEntry>,
    pub unreadable_lines: Vec<usize>,
}

impl WriteHistory {
    pub async fn search(&self, query: &HistoryQuery) -> Result<History, StoreError> {
        let lines = self.audit.read(&query.filter).await?;
        let mut writes = one_entry_per_write(lines.entries);
        let span = query.since.unwrap_or(Timestamp::MIN)..=query.until.unwrap_or(Timestamp::MAX);
        writes.retain(|write| span.contains(&write.time));
        Ok(History {
            writes,
            unreadable_lines: lines.unreadable,
        })
    }
}

fn one_entry_per_write(lines: Vec<AuditEntry>) -> Vec<AuditEntry> {
    let mut writes: Vec<AuditEntry> = Vec::new();
    let mut positions = HashMap::new();
    for mut line in lines {
        // Until an outcome follows, the write may or may not have arrived.
        if line.event == AuditEvent::Intent {
            line.event = AuditEvent::Unknown;
        }
        let position = *positions.entry(line.request_id.clone()).or_insert(writes.len());
        match writes.get_mut(position) {
            Some(first) => {
                *first = AuditEntry {
                    time: first.time,
                    ..line
                }
            }
            None => writes.push(line),
        }
    }
    writes
}
