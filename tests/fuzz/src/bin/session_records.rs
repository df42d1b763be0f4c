#![no_main]

use serde_json::Value;

libfuzzer_sys::fuzz_target!(|record: &[u8]| {
    let Ok(session) = opsgate_adapters::access::read_session(record) else {
        return;
    };
    let json: Value = serde_json::from_slice(record).unwrap();
    assert_eq!(session.grants.write, json["write"] == true);
    assert_eq!(session.expires_at.is_none(), json["expires_at"].is_null());
    assert!(!session.grants.projects.covers("\0other") || json["projects"].to_string().contains(['*', '\\']));
});
