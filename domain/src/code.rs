//! The one table of outcome codes, their messages and their retry advice.

macro_rules! error_codes {
    ($($name:ident = $code:literal, $retryable:literal $(, $chinese:literal)?;)+) => {
        /// Why a call failed, as a client, the log and the metrics name it.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum ErrorCode { $($name),+ }

        impl ErrorCode {
            pub const ALL: &[Self] = &[$(Self::$name),+];

            fn row(self) -> (&'static str, bool, &'static str) {
                match self { $(Self::$name => ($code, $retryable, concat!($($chinese)?))),+ }
            }
        }
    };
}

error_codes! {
    SessionInvalid = "MCP_1001", false, "设备会话无效或已过期，请在货运系统中重新获取会话，并更新客户端配置。";
    ToolDisabled = "MCP_1002", false, "当前员工未开通此工具，请联系管理员开通，不要改用其他工具尝试。";
    Forbidden = "MCP_1003", false, "没有查看这些数据的权限，如有需要请联系管理员。";
    Rejected = "MCP_2001", false, "货运系统不接受这些查询条件，请与用户核对后再查，不要自行更换号码类型。";
    NotFound = "MCP_2002", false, "没有找到对应的记录，请与用户核对号码和号码类型，不要自行更换号码类型。";
    TooMuchData = "MCP_2003", false, "数据量过大，请缩小查询范围，例如缩短日期范围或增加筛选条件。";
    TooManyCalls = "MCP_3001", true, "调用过于频繁，请稍后再试。";
    Unavailable = "MCP_5001", true, "服务暂时无法连接或繁忙，请稍后再试。";
    TimedOut = "MCP_5002", true, "货运系统响应超时，请稍后再试，或缩小查询范围。";
    Other = "MCP_9001", false, "系统出现异常，请把请求编号告知管理员，不要改用其他工具尝试。";
    UnknownTool = "UNKNOWN_TOOL", false;
    BadArguments = "BAD_ARGUMENTS", false;
    Cancelled = "CANCELLED", true, "调用已取消。";
    WriteRefused = "WRITE_REFUSED", false;
    WriteNotSent = "WRITE_NOT_SENT", true;
    WriteRejected = "WRITE_REJECTED", false;
    WriteUnknown = "WRITE_UNKNOWN", false;
}

impl ErrorCode {
    pub fn as_str(self) -> &'static str {
        self.row().0
    }

    pub fn is_retryable(self) -> bool {
        self.row().1
    }

    /// The fixed sentence that freight staff read; empty for a code that they never meet.
    pub fn chinese_message(self) -> &'static str {
        self.row().2
    }

    /// Reads one of the `MCP_…` codes, which are the ones that a back end may send.
    pub fn from_backend(code: &str) -> Option<Self> {
        let known = Self::ALL.iter().copied().find(|known| known.as_str() == code);
        known.filter(|_| code.starts_with("MCP_"))
    }
}
