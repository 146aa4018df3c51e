import pytest

from sideclaw.edge.devices.formats import shows

LAID_OUT = {
    "capitals": [("ab12 cde", "AB12 CDE"), ("on my way", "On my way"), ("NAME", "name"), ("maß", "MASS")],
    "typography": [('say "hi"', "say “hi”"), ("a  b ", "a b"), ("77", "７７")],
    "codes": [
        ("5105105105105100", "5105 1051 0510 5100"),
        ("5105 1051 0510 5100", "5105105105105100"),
        ("ec1a1bb", "EC1A 1BB"),
        ("ab12 cde", "AB12CDE"),
        ("abcdefghi", "ABC-DEF-GHI"),
        ("39053344705", "390.533.447-05"),
        ("123456", "123 456"),
        ("012345", "012 345"),
    ],
    "phone numbers": [
        ("5550142233", "(555) 014-2233"),
        ("555.014.2233", "(555) 014-2233"),
        ("15550142233", "+1 555-014-2233"),
        ("07700900123", "+44 7700 900123"),
        ("555", "(555) "),
    ],
    "dates and times": [
        ("24061987", "24.06.1987"),
        ("4.6.1987", "04/06/1987"),
        ("24/06/1987", "24061987"),
        ("1987-06-24", "06/24/1987"),
        ("9:05", "09:05"),
        ("1130", "11/30"),
        ("7", "07"),
    ],
    "masks": [("2406", "24.06.____"), ("24", "24.MM.JJJJ"), ("555", "(555) ___-____"), ("42", "__42")],
    "money": [
        ("7.5", "$7.50"),
        ("7.5", "7,50 €"),
        ("1800", "1.800"),
        ("1800.25", "EUR 1 800,25"),
        ("1,800", "1800.00"),
        ("700000", "₹7,00,000"),
        ("-3", "($3.00)"),
        ("$9", "US$ 9.00"),
        ("90", "Rs. 90"),
    ],
    "units": [("8", "8 oz"), ("8", "8cm"), ("40", "40 m²"), ("1.5", "1.500 kg"), ("3", "3 days")],
    "other digits": [("1800.5", "١٬٨٠٠٫٥"), ("42", "৪২")],
}
SPOILT = {
    "letters": [("dinner", "diner"), ("diner", "dinner"), ("ill", "I'll"), ("resume", "résumé"), ("Lis", "Lisbon")],
    "spaces and marks": [
        ("now here", "nowhere"),
        ("notable", "not able"),
        ("see you at 5", "seeyou at 5"),
        ("stop.", "stop"),
        ("al1@b.org", "al 1@b.org"),
        ("it is -5 out", "it is 5 out"),
        ("pay 7.50 now", "pay 750 now"),
        ("ref 750", "ref 7.50"),
    ],
    "decimal points": [
        ("12", "0.12"),
        ("1250", "12.50"),
        ("0050", "00.50"),
        ("7.50", "750"),
        ("7.50", "7 50"),
        ("1.800", "1800"),
        ("1.800", "1,800"),
        ("1.8", "1,800"),
        ("12", "12.000"),
        ("1234567", "12,345.67"),
    ],
    "signs and units": [("-3", "3"), ("3", "-$3.00"), ("3", "3.00-"), ("£3", "€3"), ("3 kg", "3"), ("3", "3M")],
    "codes": [("007", "7"), ("07", "7 7"), ("+15550142233", "15550142233"), ("5550142233", "(555) 014-223")],
    "dates": [("1/11/2020", "11/1/2020"), ("1-11-2020", "11-12-020"), ("1987-06-04", "04/06/1987"), ("3/4", "3.4")],
    "parts": [("4-6", "46"), ("4 6", "46"), ("46", "4/6"), ("172.16.0.1", "1721601")],
    "more than was typed": [("5", "5 Main"), ("5", "x5"), ("5", "5!"), ("24", "24.06.____")],
    "links": [("https://a.org/Qx", "https://a.org/qx")],
}


@pytest.mark.parametrize("kind", LAID_OUT)
def test_a_value_that_is_only_laid_out_anew_is_the_same(kind):
    assert [(typed, shown) for typed, shown in LAID_OUT[kind] if not shows(shown, typed)] == []


@pytest.mark.parametrize("kind", SPOILT)
def test_what_may_be_read_as_another_value_is_another(kind):
    assert [(typed, shown) for typed, shown in SPOILT[kind] if shows(shown, typed)] == []
