use jiff::civil::date;
use opsgate_domain::{
    date::{DateError, typed_date},
    freight::{BusinessNumber, CreatedRange, NumberError, Spelling},
};
use proptest::prelude::*;
use serde_json::{Value, json};

fn read(pasted: &str, spelling: Spelling) -> Result<Value, NumberError> {
    BusinessNumber::list(&[pasted.to_owned()], spelling).map(|numbers| json!(numbers))
}

#[test]
fn pasted_numbers_are_split_and_cleaned() {
    for (pasted, clean) in [
        (
            "a1,B2;c3，D4；e5、F6\tg7\r\nH8",
            json!(["a1", "B2", "c3", "D4", "e5", "F6", "g7", "H8"]),
        ),
        ("SO-1/2", json!(["SO-1/2"])),
        ("\u{feff} ＡＢ１２\u{200b}－３\u{3000}\u{a0}", json!(["AB12-3"])),
        (
            "\"A\nB\"\n'007,“C”。,D\u{3164}\u{e0041}",
            json!(["A", "B", "007", "C", "D"]),
        ),
        ("B,a,B,A", json!(["B", "a", "A"])),
        ("12E34,1.5,E.1,007", json!(["12E34", "1.5", "E.1", "007"])),
        (" ,\n\u{200b}；", Value::Null),
    ] {
        assert_eq!(read(pasted, Spelling::Strict), Ok(clean));
    }
}

#[test]
fn ambiguous_and_ruined_numbers_are_refused() {
    assert_eq!(
        read("A1\u{3000}B2", Spelling::Strict),
        Err(NumberError::InnerSpace("A1 B2".into()))
    );
    assert_eq!(read("ＰO 1７（补）", Spelling::Free), Ok(json!(["PO 17（补）"])));
    for ruined in ["1.23E+17", "1.23e17", "4E+15"] {
        assert_eq!(
            read(ruined, Spelling::Free),
            Err(NumberError::Scientific(ruined.into()))
        );
    }
    assert_eq!(BusinessNumber::single("A\nB".into()), Err(NumberError::Several));
    assert_eq!(BusinessNumber::single(",".into()), Err(NumberError::Missing));
    assert_eq!(
        BusinessNumber::single("A B".into()),
        Err(NumberError::InnerSpace("A B".into()))
    );
    assert_eq!(json!(BusinessNumber::single("A\nA\n".into()).unwrap()), "A");
}

#[test]
fn the_limits_apply_after_splitting() {
    let column = |count| (0..count).map(|index| format!("N{index}\n")).collect::<String>();
    assert_eq!(
        read(&column(500).repeat(2), Spelling::Strict)
            .unwrap()
            .as_array()
            .unwrap()
            .len(),
        500
    );
    assert_eq!(read(&column(501), Spelling::Strict), Err(NumberError::TooMany));
    assert!(read(&"号".repeat(256), Spelling::Strict).is_ok());
    assert_eq!(read(&"号".repeat(257), Spelling::Strict), Err(NumberError::TooLong));
}

#[test]
fn a_date_may_be_typed_in_any_spelling_that_starts_with_the_year() {
    for typed in [
        "2026-01-05",
        "2026-1-5",
        "2026/1/5",
        "2026.1.5",
        "2026年1月5日",
        "2026 年 1 月 5 日",
        "2026年01月05号",
        "2026 年 1 月 5 号",
        " ２０２６／１／５ ",
        "20260105",
    ] {
        assert_eq!(typed_date(typed), Ok(date(2026, 1, 5)), "{typed}");
    }
    for ambiguous in ["01/05/2026", "1-5-2026", "26.1.5"] {
        assert_eq!(typed_date(ambiguous), Err(DateError::Ambiguous), "{ambiguous}");
    }
    for invalid in [
        "2026-02-30",
        "2026-13-01",
        "2026-01",
        "2026",
        "202615",
        "2026015",
        "46027",
        "2026-01-05 10:00",
        "今天",
        "",
    ] {
        assert_eq!(typed_date(invalid), Err(DateError::Invalid), "{invalid}");
    }
}

#[test]
fn a_range_may_not_end_before_it_starts() {
    let day = |day| Some(date(2026, 1, day));
    assert_eq!(
        [day(4), day(5), None].map(|to| CreatedRange::new(day(5), to).is_some()),
        [false, true, true]
    );
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_paste_of_clean_numbers_gives_those_numbers(
        pieces in prop::collection::btree_map("[A-D][A-Za-z0-9/-]{0,12}", "[ \u{a0}\u{200b}]{0,2}[,;，；、\t\r\n]{1,3}[ \u{feff}]{0,2}", 1..40),
    ) {
        let pasted: String = pieces.iter().flat_map(|(number, separator)| [number.as_str(), separator]).collect();
        prop_assert_eq!(read(&pasted, Spelling::Strict), Ok(json!(pieces.keys().collect::<Vec<_>>())));
    }

    #[test]
    fn cleaning_twice_changes_nothing(pasted in "[a-cＡ-Ｃ1.+E ,，\n\u{200b}\u{7}]{0,30}") {
        if let Ok(Value::Array(numbers)) = read(&pasted, Spelling::Free) {
            let again: Vec<_> = numbers.iter().filter_map(Value::as_str).collect();
            prop_assert_eq!(read(&again.join(","), Spelling::Free), Ok(json!(numbers)));
        }
    }
}
