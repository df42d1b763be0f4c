#![no_main]

use opsgate_domain::{
    date::typed_date,
    freight::{BusinessNumber, NumberType},
};

libfuzzer_sys::fuzz_target!(|pasted: &str| {
    for kind in [NumberType::CustomerOrderNo, NumberType::OrderNo] {
        // A heading is dropped once per reading, and a lone number's commas part it when it is read again.
        if let Ok(Some(numbers)) = BusinessNumber::list(&[pasted.to_owned()], kind)
            && numbers.iter().all(|number| !number.as_str().contains(['号', ':', '：', ',', '，']))
        {
            let clean: Vec<String> = serde_json::from_value(serde_json::json!(numbers)).unwrap();
            assert_eq!(BusinessNumber::list(&clean, kind), Ok(Some(numbers)));
        }
    }
    if let Ok(date) = typed_date(pasted) {
        assert_eq!(typed_date(&date.to_string()), Ok(date));
    }
});
