use jiff::Timestamp;
use opsgate_domain::{
    access::{Caller, KeyGrant, Session, SessionId},
    call::{RequestId, Transport},
    digest::Digest,
};

#[test]
fn a_session_id_carries_256_random_bits() {
    let (first, second) = (SessionId::generate(), SessionId::generate());
    assert_ne!(first.expose(), second.expose());
    assert_eq!(first.expose().strip_prefix("GWS_").unwrap().len(), 64);
    assert_eq!(SessionId::parse(first.expose()).unwrap().digest(), first.digest());
    assert!(!format!("{first:?}").contains(first.expose()));
}

#[test]
fn only_a_printable_gws_value_of_sane_length_is_a_session_id() {
    for bad in [
        "",
        "GWS_",
        "gws_a",
        "Bearer GWS_a",
        "GWS_a b",
        "GWS_é",
        &format!("GWS_{}", "a".repeat(257)),
    ] {
        assert!(SessionId::parse(bad).is_none(), "{bad}");
    }
    assert!(SessionId::parse(&format!("GWS_{}", "a".repeat(256))).is_some());
}

#[test]
fn a_digest_is_lower_case_sha256() {
    let digest = Digest::of("abc");
    assert_eq!(
        digest.as_str(),
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    );
    assert_eq!(digest.short(), "ba7816bf8f01");
    assert_eq!(Digest::from_hex(&digest.as_str().to_uppercase()), Some(digest));
    assert_eq!(Digest::from_hex("ba78"), None);
}

#[test]
fn a_session_ends_at_its_expiry() {
    let at = |second| Timestamp::from_second(second).unwrap();
    let session = Session {
        expires_at: Some(at(100)),
        ..Session::default()
    };
    assert_eq!(
        [99, 100, 101].map(|now| session.is_expired(at(now))),
        [false, true, true]
    );
    assert!(!Session::default().is_expired(at(100)));
}

#[test]
fn a_grant_covers_its_keys_or_with_a_star_all() {
    let grant = |keys: &[&str]| KeyGrant::from_keys(keys.iter().map(|key| key.to_string()).collect());
    assert!(grant(&["a"]).covers("a") && !grant(&["a"]).covers("A") && !grant(&["a*"]).covers("ab"));
    assert!(grant(&["a", "*"]).covers("b"));
    assert_eq!([grant(&["a", "*"]).keys(), grant(&["a"]).keys()], [["*"], ["a"]]);
    assert!(grant(&[]).is_empty() && !grant(&["a"]).is_empty() && !grant(&["*"]).is_empty());
}

#[test]
fn a_write_takes_both_the_grant_and_a_subject() {
    let mut caller = Caller::local(Transport::Cli, "ops", None);
    assert!(caller.may_write_to("a"));
    caller.grants.write = false;
    assert!(!caller.may_write_to("a"));
    (caller.grants.write, caller.grants.subject) = (true, None);
    assert!(!caller.may_write_to("a"));
}

#[test]
fn a_request_id_names_its_transport() {
    for (transport, prefix) in [
        (Transport::Http, "rq_http_"),
        (Transport::Stdio, "rq_stdio_"),
        (Transport::Cli, "rq_cli_"),
    ] {
        assert!(RequestId::new(transport).as_str().starts_with(prefix));
        assert_ne!(RequestId::new(transport), RequestId::new(transport));
    }
}
