//! The codes of failures, with their retry advice and the sentences that freight staff read.

use serde::{Deserialize, Serialize};

/// Why a call failed, as a client, the log and the metrics name it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorCode {
    SessionInvalid,
    ToolDisabled,
    Forbidden,
    Rejected,
    NotFound,
    TooMuchData,
    TooManyCalls,
    Unavailable,
    TimedOut,
    Other,
    UnknownTool,
    BadArguments,
    Cancelled,
    WriteRefused,
    WritePending,
    WriteAlreadySent,
    WriteNotSent,
    WriteRejected,
    WriteUnknown,
}

impl ErrorCode {
    /// The `MCP_…` codes, which a back end may send too.
    pub const SHARED_WITH_BACK_ENDS: [Self; 10] = [
        Self::SessionInvalid,
        Self::ToolDisabled,
        Self::Forbidden,
        Self::Rejected,
        Self::NotFound,
        Self::TooMuchData,
        Self::TooManyCalls,
        Self::Unavailable,
        Self::TimedOut,
        Self::Other,
    ];

    pub fn from_backend(code: &str) -> Option<Self> {
        Self::SHARED_WITH_BACK_ENDS
            .into_iter()
            .find(|known| known.as_str() == code)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::SessionInvalid => "MCP_1001",
            Self::ToolDisabled => "MCP_1002",
            Self::Forbidden => "MCP_1003",
            Self::Rejected => "MCP_2001",
            Self::NotFound => "MCP_2002",
            Self::TooMuchData => "MCP_2003",
            Self::TooManyCalls => "MCP_3001",
            Self::Unavailable => "MCP_5001",
            Self::TimedOut => "MCP_5002",
            Self::Other => "MCP_9001",
            Self::UnknownTool => "UNKNOWN_TOOL",
            Self::BadArguments => "BAD_ARGUMENTS",
            Self::Cancelled => "CANCELLED",
            Self::WriteRefused => "WRITE_REFUSED",
            Self::WritePending => "WRITE_PENDING",
            Self::WriteAlreadySent => "WRITE_ALREADY_SENT",
            Self::WriteNotSent => "WRITE_NOT_SENT",
            Self::WriteRejected => "WRITE_REJECTED",
            Self::WriteUnknown => "WRITE_UNKNOWN",
        }
    }

    /// Whether the same call may succeed later.
    pub fn is_retryable(self) -> bool {
        matches!(
            self,
            Self::TooManyCalls | Self::Unavailable | Self::TimedOut | Self::Cancelled | Self::WriteNotSent
        )
    }

    /// The fixed sentence that freight staff read.
    pub fn chinese_message(self) -> &'static str {
        match self {
            Self::SessionInvalid => "设备会话无效或已过期，请在货运系统中重新获取会话，并更新客户端配置。",
            Self::ToolDisabled => "当前员工未开通此工具，请联系管理员开通，不要改用其他工具尝试。",
            Self::Forbidden => "没有查看这些数据的权限，如有需要请联系管理员。",
            Self::Rejected => "货运系统不接受这些查询条件，请与用户核对后再查，不要自行更换号码类型。",
            Self::NotFound => "没有找到对应的记录，请与用户核对号码和号码类型，不要自行更换号码类型。",
            Self::TooMuchData => "数据量过大，请缩小查询范围，例如缩短日期范围或增加筛选条件。",
            Self::TooManyCalls => "调用过于频繁，请稍后再试。",
            Self::Unavailable => "服务暂时无法连接或繁忙，请稍后再试。",
            Self::TimedOut => "货运系统响应超时，请稍后再试，或缩小查询范围。",
            Self::Cancelled => "调用已取消。",
            _ => "系统出现异常，请把请求编号告知管理员，不要改用其他工具尝试。",
        }
    }
}
