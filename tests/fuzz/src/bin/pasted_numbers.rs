#![no_main]

use opsgate_domain::{
    date::typed_date,
    freight::{BusinessNumber, Spelling},
};

libfuzzer_sys::fuzz_target!(|pasted: &str| {
    for spelling in [Spelling::Free, Spelling::Strict] {
        if let Ok(Some(numbers)) = BusinessNumber::list(&[pasted.to_owned()], spelling) {
            let clean: Vec<String> = serde_json::from_value(serde_json::json!(numbers)).unwrap();
            assert_eq!(BusinessNumber::list(&clean, spelling), Ok(Some(numbers)));
        }
    }
    if let Ok(date) = typed_date(pasted) {
        assert_eq!(typed_date(&date.to_string()), Ok(date));
    }
});
