use maud::{Markup, html};
use opsgate_application::admin::WritableProject;

use super::actions::button;
use crate::web::pages::{Frame, frame::badge};

pub(super) fn section(frame: &Frame, projects: &[WritableProject]) -> Markup {
    let row = |WritableProject { key, is_paused }: &WritableProject| {
        let (state, change) = if *is_paused {
            (
                badge("warn", frame.t("paused", "已暂停")),
                button(frame, "resume", key, "small", frame.t("Resume writes", "恢复写入")),
            )
        } else {
            (
                badge("good", frame.t("allowed", "允许写入")),
                button(frame, "pause", key, "small danger", frame.t("Pause writes", "暂停写入")),
            )
        };
        [html! { code { (key) } }, state, change]
    };
    html! {
        (frame.table([frame.t("Project", "项目"), frame.t("Writes", "状态"), ""], projects.iter().map(row)))
        p.hint { (frame.t("A pause holds at once. It cannot call back a write that has left.", "暂停立即生效，但无法撤回已经发出的写入。")) }
    }
}
