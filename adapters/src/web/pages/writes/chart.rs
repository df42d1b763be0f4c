//! The values that were sent to one point, as dots between its limits. No line joins them, because the gateway does not
//! know what the point was in between.

use jiff::Timestamp;
use maud::{Markup, html};
use opsgate_application::admin::BackEnds;
use opsgate_domain::plant::{AuditEntry, AuditEvent, Limit, PointPattern, plain_decimal};

use crate::web::pages::{Frame, frame::foreign};

struct Dot<'a> {
    write: &'a AuditEntry,
    text: &'a str,
    value: f64,
}

/// `None` unless the writes show numbers that were sent to one point of one project.
pub(super) fn of(frame: &Frame, back_ends: &BackEnds, writes: &[AuditEntry], pattern: &PointPattern) -> Option<Markup> {
    let (point_id, dots) = (pattern.to_string(), dots_of(writes, pattern));
    let (newest, oldest) = (dots.first()?.write, dots.last()?.write);
    if point_id.contains('*') || dots.iter().any(|dot| dot.write.project != newest.project) {
        return None;
    }
    let limits = tightest_range(&back_ends.limits_of(&newest.project, &point_id));
    let values = || dots.iter().map(|dot| dot.value).chain(limits.into_iter().flatten());
    let (low, high) = (values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max));
    let seconds = |time: Timestamp| time.duration_since(oldest.time).as_secs_f64();

    // In percent, so that the picture fits any width, and its text keeps its size.
    let y = |value| format!("{:.1}%", 86.0 - 72.0 * share(value - low, high - low));
    let x = |time| {
        format!(
            "{:.1}%",
            16.0 + 80.0 * share(seconds(time), seconds(newest.time)).clamp(0.0, 1.0)
        )
    };
    let label = frame.t(
        "The values that were sent, over time. The table below has them all.",
        "历次发送的值，详见下表。",
    );
    Some(html! { section.card {
        h2 { code { (foreign(&point_id)) } }
        svg.chart role="img" aria-label=(label) {
            @for (level, is_limit) in limits.map_or([low, high].map(|level| (level, false)), |range| range.map(|level| (level, true))) {
                line.limit[is_limit] x1="13%" x2="100%" y1=(y(level)) y2=(y(level)) {}
                text x="0" y=(y(level)) dy="4" { (level) }
            }
            @for dot in &dots {
                circle.doubtful[dot.write.event != AuditEvent::Sent] cx=(x(dot.write.time)) cy=(y(dot.value)) r="5" { title { (dot.text) } }
            }
        }
        p.axis { (frame.time(oldest.time)) (frame.time(newest.time)) }
        p.hint { (frame.t(
            "Dashed lines are today's limits. A hollow dot may or may not have been applied.",
            "虚线是当前的允许范围；空心点表示不确定是否生效。",
        )) }
    } })
}

fn dots_of<'a>(writes: &'a [AuditEntry], pattern: &PointPattern) -> Vec<Dot<'a>> {
    let may_have_arrived = |write: &&AuditEntry| {
        matches!(
            write.event,
            AuditEvent::Sent | AuditEvent::Unknown | AuditEvent::RefusedByPlatform
        )
    };
    let dot = |write: &'a AuditEntry| {
        let text = &write
            .points
            .iter()
            .find(|point| pattern.matches_in_any_case(&point.point_id))?
            .value;
        Some(Dot {
            write,
            text,
            value: number(plain_decimal(text)?)?,
        })
    };
    writes.iter().filter(may_have_arrived).filter_map(dot).collect()
}

fn tightest_range(limits: &[Limit]) -> Option<[f64; 2]> {
    let ranges = limits.iter().filter_map(|limit| match limit {
        Limit::Range { min, max } => Some((*min, *max)),
        _ => None,
    });
    let (min, max) = ranges.reduce(|(min, max), (other_min, other_max)| (min.max(other_min), max.min(other_max)))?;
    Some([number(min)?, number(max)?])
}

fn number(decimal: impl ToString) -> Option<f64> {
    decimal.to_string().parse().ok()
}

/// The middle, if there is nothing to spread out.
fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.5 }
}
