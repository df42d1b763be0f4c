//! The pages that say why something did not work, and what to do.

use axum::http::StatusCode;
use maud::html;
use opsgate_domain::store::StoreError;

use super::{Frame, Page};

pub(in crate::web) enum Problem {
    NotFound,
    /// With the right address, if there is one.
    WrongHost(Option<String>),
    Forged,
    BadForm,
    NotAllowed,
    StoreFailed,
    BadInvitation,
    StaleAttempt,
    ProviderUnreachable,
    ProviderRefused,
    UnknownClient,
    ForeignRedirect,
    NoApproval,
}

impl Frame {
    pub(in crate::web) fn problem(&self, problem: Problem) -> Page {
        let (status, english, chinese) = problem.words();
        let (title, advice) = self.t(english, chinese);
        let home = match &problem {
            Problem::WrongHost(Some(address)) => format!("{address}/"),
            _ => "/".to_owned(),
        };
        let content = html! {
            p { (advice) }
            @if self.has_home { .actions { a.button href=(home) { (self.t("Go to the home page", "返回首页")) } } }
        };
        self.dialog(title, content).with_status(status)
    }

    pub(super) fn store_failed(&self, error: StoreError) -> Page {
        tracing::warn!(cause = error.message, "a page's store failed");
        self.problem(Problem::StoreFailed)
    }
}

/// A title, and advice.
type Words = (&'static str, &'static str);

impl Problem {
    fn words(&self) -> (StatusCode, Words, Words) {
        match self {
            Self::NotFound => (
                StatusCode::NOT_FOUND,
                ("There is no such page", "Check that the address was copied whole."),
                ("没有这个页面", "请检查网址是否复制完整。"),
            ),
            Self::WrongHost(_) => (
                StatusCode::FORBIDDEN,
                (
                    "This is not the gateway's address",
                    "Use its public address. An operator sets that as http.public_url, and the proxy must pass the Host header on.",
                ),
                (
                    "这不是网关的地址",
                    "请使用网关的公开地址。该地址由管理员在 http.public_url 中设置，反向代理须原样转发 Host 请求头。",
                ),
            ),
            Self::Forged => (
                StatusCode::FORBIDDEN,
                (
                    "Nothing was changed",
                    "That request did not come from one of this gateway's pages. If it was yours, open the page again and retry.",
                ),
                (
                    "未做任何更改",
                    "该请求不是从本网关的页面发出的。如果是你本人的操作，请重新打开页面再试。",
                ),
            ),
            Self::BadForm => (
                StatusCode::BAD_REQUEST,
                (
                    "Nothing was changed",
                    "The form was incomplete. Open the page again and retry.",
                ),
                ("未做任何更改", "表单内容不完整，请重新打开页面再试。"),
            ),
            Self::NotAllowed => (
                StatusCode::FORBIDDEN,
                (
                    "This page is not for you",
                    "None of your roles opens it. If you need it, ask an operator.",
                ),
                ("你无权查看此页面", "你的角色不包含此权限。如有需要，请联系管理员。"),
            ),
            Self::StoreFailed => (
                StatusCode::SERVICE_UNAVAILABLE,
                (
                    "The gateway is busy",
                    "Its store did not answer. Try again shortly, and check whether your last step took effect.",
                ),
                (
                    "服务暂时不可用",
                    "网关的存储没有响应。请稍后再试，并确认上一步操作是否已生效。",
                ),
            ),
            Self::BadInvitation => (
                StatusCode::GONE,
                (
                    "This invitation does not work",
                    "It was used already, is more than 7 days old, or was not copied whole. Ask an operator for a new one. If you never used it, tell them so.",
                ),
                (
                    "邀请链接无效",
                    "链接已被使用、已超过 7 天，或没有复制完整。请向管理员索取新的链接；如果你从未使用过它，请一并告知管理员。",
                ),
            ),
            Self::StaleAttempt => (
                StatusCode::BAD_REQUEST,
                (
                    "You are not signed in",
                    "This sign-in was started in another browser, took more than ten minutes, or was finished already. Start again here, with cookies allowed.",
                ),
                (
                    "登录未完成",
                    "这次登录是在其他浏览器中发起的、已超过十分钟，或已经完成过。请在本浏览器中重新登录，并允许 Cookie。",
                ),
            ),
            Self::ProviderUnreachable => (
                StatusCode::BAD_GATEWAY,
                (
                    "The sign-in service does not answer",
                    "Try again shortly. If it goes on, tell an operator; the gateway's log has the cause.",
                ),
                (
                    "登录服务没有响应",
                    "请稍后再试。如果一直如此，请告知管理员，原因已记入网关日志。",
                ),
            ),
            Self::ProviderRefused => (
                StatusCode::FORBIDDEN,
                (
                    "You are not signed in",
                    "The sign-in was cancelled or refused. Start again. If it goes on, tell an operator; the gateway's log has the cause.",
                ),
                (
                    "登录未完成",
                    "登录已取消或被拒绝，请重新登录。如果一直如此，请告知管理员，原因已记入网关日志。",
                ),
            ),
            Self::NoApproval => (
                StatusCode::NOT_FOUND,
                (
                    "There is nothing for you to approve here",
                    "This request has expired, or belongs to someone else. This page sends nothing. If it is yours, sign in as the same person and in the same way as when you connected the client, or have your agent ask again.",
                ),
                (
                    "这里没有需要你审批的内容",
                    "该请求已过期，或属于其他人，本页面不会发送任何内容。如果是你本人的请求，请确认登录的账号，或让助手重新发起。",
                ),
            ),
            Self::UnknownClient => (
                StatusCode::BAD_REQUEST,
                (
                    "This client is not registered",
                    "Its request is incomplete, or is meant for another server. Clear its sign-in for this gateway, and start again from the client.",
                ),
                (
                    "客户端未注册",
                    "客户端的请求不完整，或是发给其他服务器的。请在客户端中清除本网关的登录信息，再重新登录。",
                ),
            ),
            Self::ForeignRedirect => (
                StatusCode::BAD_REQUEST,
                (
                    "This client cannot be connected",
                    "It wants your access sent to an address that is not accepted, so nothing was sent. If you trust it, an operator can add that address to sign_in.redirect_prefixes.",
                ),
                (
                    "无法连接此客户端",
                    "它要求把你的授权发往一个未被接受的地址，因此没有发送任何内容。如果你信任它，可请管理员把该地址加入 sign_in.redirect_prefixes。",
                ),
            ),
        }
    }
}
