//! The quantity and money parser.

use pilothouse_text::date::DateOrder;
use pilothouse_text::quantity::Dimension::{Date, Duration, Mass, Money, Rating, Scalar, TimeOfDay};
use pilothouse_text::quantity::{DecimalSeparator, Dimension, find_money_amounts, parse_quantities};

#[track_caller]
fn check(text: &str, language: &str, expected: &[(f64, Dimension, &str)]) {
    let quantities = parse_quantities(text, DecimalSeparator::detect([text], language));
    let actual = quantities.iter().map(|it| ((it.value * 1000.0).round() / 1000.0, it.dimension(), it.unit.scale));
    assert_eq!(Vec::from_iter(actual), expected, "{text}");
}

#[test]
fn parses_number_formats_of_each_locale() {
    check("$1,019.90", "", &[(1019.9, Money, "USD")]);
    check("1.019,90 €", "", &[(1019.9, Money, "EUR")]);
    check("1 019,90 €", "", &[(1019.9, Money, "EUR")]);
    check("CHF 1'019.90", "de-CH", &[(1019.9, Money, "CHF")]);
    check("₹1,20,000", "", &[(120_000.0, Money, "INR")]);
    check("¥12,800", "ja", &[(12_800.0, Money, "JPY")]);
    check("月額980円", "ja", &[(980.0, Money, "JPY")]);
    check("1.250 €", "de", &[(1250.0, Money, "EUR")]);
    check("1.250 € or 9,99 €", "en", &[(1250.0, Money, "EUR"), (9.99, Money, "EUR")]);
    check("1.250 kg", "en", &[(1250.0, Mass, "")]);
    check("R$ 24,50", "", &[(24.5, Money, "BRL")]);
    check("249,- kr", "", &[(249.0, Money, "kr")]);
}

#[test]
fn parses_signs_and_units_and_skips_identifiers() {
    check("-$5.00", "", &[(-5.0, Money, "USD")]);
    check("($5.00)", "", &[(-5.0, Money, "USD")]);
    check("3-5 days", "", &[(3.0, Scalar, ""), (432_000.0, Duration, "")]);
    check("$1.2 million", "", &[(1_200_000.0, Money, "USD")]);
    check("2h 30m", "", &[(9000.0, Duration, "")]);
    check("rating 4/5 from 12 people", "", &[(4.0, Rating, ""), (12.0, Scalar, "")]);
    check("Model 3 $250", "", &[(3.0, Scalar, ""), (250.0, Money, "USD")]);
    check("XY101 v1.2.3", "", &[]);
    check("XY101 $ 5", "", &[(5.0, Money, "USD")]);
    check("Free", "", &[(0.0, Money, "")]);
    check("2027-01-01 at 1:30 pm", "", &[(2027.0, Date, ""), (810.0, TimeOfDay, "")]);
    check("5 shops 1999", "", &[(5.0, Scalar, ""), (1999.0, Scalar, "")]);
}

#[test]
fn parses_negative_forms() {
    for text in ["-$5", "$-5", "−$5", "–$5", "- $5", "($5)", "$(5)", "$5-", "(5) $"] {
        check(text, "", &[(-5.0, Money, "USD")]);
    }
    check("(1,200)", "", &[(-1200.0, Scalar, "")]);
    check("(1999)", "", &[(1999.0, Scalar, "")]);
    check("Tea - $5", "", &[(5.0, Money, "USD")]);
    check("$3–$5", "", &[(3.0, Money, "USD"), (5.0, Money, "USD")]);
}

#[test]
fn distinguishes_multipliers_from_units() {
    check("1.2M", "", &[(1_200_000.0, Scalar, "")]);
    check("$5m", "", &[(5_000_000.0, Money, "USD")]);
    check("3.4B", "", &[(3_400_000_000.0, Scalar, "")]);
    check("5m", "", &[(5.0, Dimension::Length, "")]);
    check("512B", "", &[(0.512, Dimension::Data, "")]);
    check("5m 30s", "", &[(330.0, Duration, "")]);
}

#[test]
fn reports_date_order() {
    let parse = |text| parse_quantities(text, DecimalSeparator::Point).remove(0);
    assert_eq!(parse("25/03/2027").get_implied_date_order(), Some(DateOrder::DayFirst));
    assert_eq!(parse("03-25-2027").get_implied_date_order(), Some(DateOrder::MonthFirst));
    assert!(["03.04.2027", "2027/03/04", "04/04/2027"].iter().all(|text| !parse(text).is_ambiguous_date()));
    let mut date = parse("03/04/27");
    assert!(date.is_ambiguous_date());
    date.set_date_order(DateOrder::DayFirst);
    assert_eq!(date.value, parse("3 April 2027").value);
}

#[test]
fn omits_non_finite_values() {
    let digits = "9".repeat(309);
    check(&format!("${digits} or $5"), "", &[(5.0, Money, "USD")]);
    check(&format!("{digits} h -{digits} h"), "", &[]);
    check(&format!("{} billion", &digits[..305]), "", &[]);
}

#[test]
fn formats_value_like_its_source() {
    for (source, value, expected) in
        [("$9.99", 1074.4, "$1,074.40"), ("9,99 €", 1074.4, "1.074,40 €"), ("2 kg", 2500.0, "2.5 kg")]
    {
        assert_eq!(parse_quantities(source, DecimalSeparator::Point)[0].format_value(source, value).0, expected);
    }
}

#[test]
fn finds_money_amounts() {
    let oversized = format!("${}", "9".repeat(309));
    for (text, expected) in [
        ("Pay 1.234,50 € now", &["1.234,50 €"][..]),
        ("2 nights CHF 1'412.00", &["CHF 1'412.00"]),
        ("2 $5 and Total: $34.00.", &["$5", "$34.00"]),
        ("合计CNY100，运费8元", &["CNY100", "8元"]),
        ("Rp10.000, 50 ₪, 300 рублей, AED 5", &["Rp10.000", "50 ₪", "300 руб", "AED 5"]),
        ("Total12 €", &["12 €"]),
        ("Total $10 March 2025, $2025-01-01, €10:30", &["$10", "$2025", "€10"]),
        ("$1.2.3", &["$1.2.3"]),
        (&oversized, &[oversized.as_str()]),
        ("Invoice 1042, 5 kg, 1 try", &[]),
        ("Free", &[]),
    ] {
        assert_eq!(Vec::from_iter(find_money_amounts(text).into_iter().map(|span| &text[span])), expected);
    }
}
