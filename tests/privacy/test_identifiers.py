"""The examples are model-written, with made-up or reserved numbers."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spansieve.formats.forms.headings import personal_label
from spansieve.privacy.identifiers import find_identifiers
from spansieve.privacy.people import find_people
from spansieve.privacy.words import AMBIGUOUS
from spansieve.text.rules import without_conflicts
from tests import tiny


@pytest.mark.parametrize(
    "marked",
    [
        "Write to [zoë.ek+x@example.co.uk|EMAIL], or [ek (at) example (dot) org|EMAIL].",
        "?to=[ek%40example.org|EMAIL]",
        "See [https://example.org/a?b=1&c=d%20e|URL]. Or ([www.example.org|URL]), or [example.com/staff|URL].",
        "From [10.0.0.1|IP]:8080 and [2001:db8::1|IP], device [00:1A:2B:3C:4D:5E|ID]",
        "Ring [+44 20 7946 0958|PHONE], [(617) 555-0142|PHONE] or [617.555.0199 ext. 12|PHONE].",
        "Tel. [020-1234567|PHONE]; mobile [06 12 34 56 78|PHONE]; [+46 (0)8 123 456 78|PHONE]",
        "Paid by [4111 1111 1111 1111|CARD] exp 12/26 CVV [123|SECRET], not [4111-1111-1111-1112|ID]",
        "[NL91 ABNA 0417 1643 00|IBAN] and [DE89370400440532013000|IBAN], not [DE89370400440532013001|ID]",
        "BIC: [DEUTDEFF|ID]; card ending in [4242|ID]",
        "SSN [078-05-1120|ID], NHS number [943 476 5919|ID], [QQ 12 34 56 C|ID], MRN: [0048213|ID]",
        "Acct #: [A-77-B12|ID], passport no. [X1234567|ID], [111.444.777-35|ID], DNI [12.345.678|ID]",
        "身份证[11010519491231002X|ID]",
        "password: [hunter2|SECRET], my password is [sunshine|SECRET]. Her PIN is [3294|SECRET].",
        'api_key="[sk-abcDEF1234567890xyz|SECRET]" user name: [mlind|ID], [@marta_l|ID] in /home/[ek|ID]/a',
        "DOB: [04/07/1951|BIRTH_DATE], seen 03/04/2024. Born on [3 March 1985|BIRTH_DATE] in Leeds.",
        "Date of birth (DD/MM/YYYY): [01/02/1990|BIRTH_DATE]. Geburtsdatum: [12.03.1985|BIRTH_DATE]",
        "Address: [Flat 3, 27 Mill Lane, Little Snoring, Norfolk NR21 0AB|ADDRESS]\nHe left.",
        "He lives at [1600 N. Pennsylvania Ave NW, Washington, DC 20500|ADDRESS]. He was seen today.",
        "Zoë Ek\n[Hauptstraße 5a\n10115 Berlin\nGermany|ADDRESS]\nPhone: none",
        "Send it to [12 rue de la Paix, 75002 Paris|ADDRESS] for me, or to [P.O. Box 149|ADDRESS].",
        "meet me at [27 mill lane, leeds|ADDRESS] at noon",
        "Reach me at [22 34 56 78|PHONE], or [91 23 45 67|PHONE]. Telefono [612.345.678|PHONE]",
        "Password:\t[sunshine|SECRET] MRN:\xa0[4471|ID] DOB:\r\n\r\n[1962 March 14|BIRTH_DATE]",
        "Authorization: Basic [YWRtaW46aHVudGVyMg==|SECRET]",
        "See\n[begin 644 a.txt\n%2F%N90H`\n`\nend|SECRET]\nBye",
        "At [51.50135, -0.14189|ADDRESS] now",
    ],
)
def test_what_is_found(marked):
    document = tiny.document(marked)
    assert sorted(without_conflicts(find_identifiers(document.text))) == tiny.places(document.entities)


@pytest.mark.parametrize(
    "text",
    [
        "It cost $12,450.00, or 125000 EUR, or 1 250 000 kr. Total: 1200000. It rose by 1234.56, to 2,500,000.",
        "BP 120/80, platelets 250,000, WBC 11200 /uL, heparin 25000 units, 10000mg.",
        "On 03/04/2024 at 09:12:01, 2024-03-04T09:12:01Z, 4.3.24 and in 2019-2020. Section 10.2.13, p = 1.23456e-07.",
        "The years 2019 2020 2021 and the scores 12 14 16 18 20.",
        "The password is required. Keep the secret safe. Change your password today.",
        "We meet on 12 March at 5 PM. It is on Monday 14. He ran 3 miles. See file.txt or a::b.",
    ],
)
def test_what_is_no_identifier(text):
    assert find_identifiers(text) == []


@given(st.lists(st.sampled_from([*"0123456789 \n.,-/()+:@", "St", "Apt ", "rue ", "Ab", "DOB ", "PIN ", "%20", "é"])))
def test_any_text_gives_matches_within_it(parts):
    text = "".join(parts)
    assert all(
        0 <= start < end <= len(text)
        for start, end, _ in find_identifiers(text, [(0, len(text) // 2)] * (len(text) > 1))
    )


@pytest.mark.parametrize(
    "marked",
    [
        "PATIENT: [WHITFIELD,CONRAD L|P]    ATTENDING: [RAMAN, PRIYA|P] MD",
        "Seen by Dr.[Raman|P]. Pt's dtr [Hope|P] came, d/w dr [okonkwo|P] today.",
        "Mr [J. van der Berg|P]'s wife [Anneke|P], Dear Sir, Company Name: Acme",
        "04/03/2024, 09:14 - [Hope|P]: me too",
    ],
)
def test_people_after_a_cue(marked):
    document = tiny.document(marked)
    found = find_people(document.text, lambda word: word in AMBIGUOUS | {"today"})
    assert sorted(found) == [(entity.start, entity.end) for entity in document.entities]


@pytest.mark.parametrize(
    ("names", "label"),
    [
        ("name Name first_name patientName SURNAME author created_by", "PERSON"),
        ("email E-Mail contact_email emailAddress", "EMAIL"),
        ("phone Phone2 mobile_number", "PHONE"),
        ("ssn customer_id MRN username Acct# EmpNo sort_code", "ID"),
        ("dob dateOfBirth DOB(dd/mm/yyyy) BirthDt", "BIRTH_DATE"),
        ("address address_line_1 zip", "ADDRESS"),
        ("ip_address", "IP"),
        ("id text desk product_name filename amount date to place_of_birth", None),
    ],
)
def test_columns_that_are_personal_by_their_name(names, label):
    assert {personal_label([name], "x") for name in names.split()} == {label}


def test_predict_finds_them_too(model):
    text = "Omar is cold, says a@example.org"
    assert tiny.found(model.predict(text, identifiers=True, labels=["EMAIL"])) == [("a@example.org", "EMAIL")]
    assert "EMAIL" not in {entity.label for entity in model.predict(text)}
