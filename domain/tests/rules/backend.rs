use opsgate_domain::{
    backend::{BaseUrl, UpstreamError},
    code::ErrorCode,
    login::pause_after,
    rest::RestErrorKind,
};

#[test]
fn a_base_url_may_end_in_a_slash_or_have_a_prefix() {
    for (typed, joined) in [
        ("http://h", "http://h/api/x"),
        (" HTTPS://H:443/ ", "https://h/api/x"),
        ("https://h:8443/plant//", "https://h:8443/plant/api/x"),
    ] {
        let url: BaseUrl = typed.parse().unwrap();
        assert_eq!(url.join("/api/x").as_str(), joined);
        assert_eq!(format!("{url}/api/x"), joined);
        assert!(joined.starts_with(url.url().as_str()));
    }
    assert_eq!(
        "http://h".parse::<BaseUrl>().unwrap().join("/index.php?s=/a").as_str(),
        "http://h/index.php?s=/a"
    );
}

#[test]
fn a_base_url_with_anything_else_is_refused() {
    for bad in [
        "",
        "h",
        "h:80",
        "ftp://h",
        "http://u:p@h",
        "http://h/?a=1",
        "http://h/#a",
    ] {
        assert!(bad.parse::<BaseUrl>().is_err(), "{bad}");
    }
}

#[test]
fn the_pause_after_a_refused_login_doubles_up_to_15_minutes() {
    assert_eq!(
        [1, 2, 3, 7, 8, u32::MAX].map(|refusals| pause_after(refusals).as_secs()),
        [10, 20, 40, 640, 900, 900]
    );
}

#[test]
fn each_freight_failure_has_its_code() {
    let status = |meaning| RestErrorKind::HttpError {
        status: 400,
        meaning,
        message: None,
    };
    let refused = |meaning| RestErrorKind::Refused {
        code: "7".into(),
        meaning,
        message: None,
    };
    for (error, code) in [
        (status(ErrorCode::SessionInvalid), "MCP_1001"),
        (RestErrorKind::NotEnabled, "MCP_1002"),
        (status(ErrorCode::Forbidden), "MCP_1003"),
        (refused(Some(ErrorCode::NotFound)), "MCP_2002"),
        (RestErrorKind::NoReply(UpstreamError::TooLarge), "MCP_2003"),
        (RestErrorKind::TooManyValues, "MCP_2003"),
        (status(ErrorCode::TooManyCalls), "MCP_3001"),
        (RestErrorKind::NoReply(UpstreamError::Overloaded), "MCP_5001"),
        (RestErrorKind::NoReply(UpstreamError::TimedOut), "MCP_5002"),
        (RestErrorKind::NoReply(UpstreamError::TimedOutWaiting), "MCP_5002"),
        (RestErrorKind::Malformed(String::new()), "MCP_9001"),
        (refused(None), "MCP_9001"),
    ] {
        assert_eq!(error.code().as_str(), code, "{error}");
        assert_eq!(
            error.code().is_retryable(),
            ["MCP_3001", "MCP_5001", "MCP_5002"].contains(&code)
        );
        assert_eq!(ErrorCode::from_backend(code), Some(error.code()));
    }
    assert_eq!(ErrorCode::Cancelled.chinese_message(), "调用已取消。");
    assert_eq!(["MCP_0000", "WRITE_UNKNOWN"].map(ErrorCode::from_backend), [None, None]);
}
