use jiff::civil::date;
use opsgate_domain::{
    date::{DateError, typed_date},
    freight::{
        BusinessNumber, CreatedRange, NumberError,
        NumberType::{self, BlNo, CustomerOrderNo, FbaNo, OrderNo, SoNo},
        numbers_in_cell,
    },
};
use proptest::prelude::*;
use serde_json::{Value, json};

fn read(pasted: &str, kind: NumberType) -> Result<Value, NumberError> {
    BusinessNumber::list(&[pasted.to_owned()], kind).map(|numbers| json!(numbers))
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
        assert_eq!(read(pasted, OrderNo), Ok(clean));
    }
}

#[test]
fn ambiguous_and_ruined_numbers_are_refused() {
    assert_eq!(
        read("A1\u{3000}B2", OrderNo),
        Err(NumberError::InnerSpace("A1 B2".into()))
    );
    assert_eq!(read("ＰO 1７（补）", CustomerOrderNo), Ok(json!(["PO 17（补）"])));
    for ruined in ["1.23E+17", "1.23e17", "4E+15"] {
        assert_eq!(
            read(ruined, CustomerOrderNo),
            Err(NumberError::Scientific(ruined.into()))
        );
    }
    assert_eq!(
        BusinessNumber::single("A\nB".into(), OrderNo),
        Err(NumberError::Several)
    );
    assert_eq!(BusinessNumber::single(",".into(), OrderNo), Err(NumberError::Missing));
    assert_eq!(
        BusinessNumber::single("A B".into(), OrderNo),
        Err(NumberError::InnerSpace("A B".into()))
    );
    assert_eq!(json!(BusinessNumber::single("A\nA\n".into(), OrderNo).unwrap()), "A");
}

#[test]
fn a_heading_that_names_the_given_type_is_dropped_and_another_is_refused() {
    for pasted in [
        "订单号\r\nA1\r\nB2",
        "订单号：A1，B2",
        "\"订单编号:\"\tA1\nB2",
        "订单号 A1\n订单号B2",
        "Order_No\nA1\nB2",
    ] {
        assert_eq!(read(pasted, OrderNo), Ok(json!(["A1", "B2"])), "{pasted}");
    }
    assert_eq!(read("ｆｂａ 号\nFBA15", FbaNo), Ok(json!(["FBA15"])));
    assert_eq!(read("订单号", OrderNo), Ok(Value::Null));
    assert_eq!(read("3号仓-1\nA:1", OrderNo), Ok(json!(["3号仓-1", "A:1"])));
    assert_eq!(read("客户单号：订单号12", CustomerOrderNo), Ok(json!(["订单号12"])));
    assert_eq!(
        read("SO号：X1", BlNo),
        Err(NumberError::OtherType {
            heading: SoNo,
            given: BlNo
        })
    );
    for kind in NumberType::OF_ORDERS.into_iter().chain([SoNo]) {
        assert_eq!(
            (NumberType::named(kind.label()), json!(kind)),
            (Some(kind), json!(kind.key()))
        );
    }
}

#[test]
fn in_a_column_of_customers_numbers_a_comma_is_part_of_the_number() {
    let both = json!(["PO 1, Rev B", "PO 2"]);
    assert_eq!(read("PO 1, Rev B\r\nPO 2,\r\n", CustomerOrderNo), Ok(both.clone()));
    assert_eq!(
        json!(BusinessNumber::list(&["PO 1, Rev B".into(), "PO 2".into()], CustomerOrderNo).unwrap()),
        both
    );
    assert_eq!(read("PO 1, PO 2\r\n", CustomerOrderNo), Ok(json!(["PO 1", "PO 2"])));
    assert_eq!(
        read("客户单号：\nPO 1, PO 2", CustomerOrderNo),
        Ok(json!(["PO 1", "PO 2"]))
    );
    assert_eq!(read("A,B\nC", OrderNo), Ok(json!(["A", "B", "C"])));
}

#[test]
fn a_replys_cell_may_hold_several_numbers() {
    let holds = |cell, kind, number| numbers_in_cell(cell, kind).any(|held| held == number);
    assert!(
        holds("F1/F2 F3", FbaNo, "F2") && holds("S/1", FbaNo, "S/1") && holds("PO 1, PO 2", CustomerOrderNo, "PO 2")
    );
    assert!(!holds("PO 1001", CustomerOrderNo, "1001"));
}

#[test]
fn the_limits_apply_after_splitting() {
    let column = |count| (0..count).map(|index| format!("N{index}\n")).collect::<String>();
    assert_eq!(
        read(&column(500).repeat(2), OrderNo).unwrap().as_array().unwrap().len(),
        500
    );
    assert_eq!(read(&column(501), OrderNo), Err(NumberError::TooMany));
    assert!(read(&"号".repeat(256), OrderNo).is_ok());
    assert_eq!(read(&"号".repeat(257), OrderNo), Err(NumberError::TooLong));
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
        prop_assert_eq!(read(&pasted, OrderNo), Ok(json!(pieces.keys().collect::<Vec<_>>())));
    }

    #[test]
    fn cleaning_twice_changes_nothing(pasted in "[a-cＡ-Ｃ1.+E ,，\n\u{200b}\u{7}]{0,30}") {
        if let Ok(Value::Array(numbers)) = read(&pasted, CustomerOrderNo) {
            let again: Vec<_> = numbers.iter().filter_map(Value::as_str).collect();
            // A lone number's commas would part it, so it comes twice.
            prop_assert_eq!(read(&again.repeat(2).join("\n"), CustomerOrderNo), Ok(json!(numbers)));
        }
    }
}
