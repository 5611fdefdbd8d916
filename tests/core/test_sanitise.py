"""The sanitiser. Token samples are put together at run time, so that no scanner takes this file for a leak."""

import base64
import json
import random
import string
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from school_actions.core.records.gate import Gate, Reason
from school_actions.core.sanitise import Sanitiser

KEY = "k3y/With+odd=chars&9f8e7d6c"
KNOWING = Sanitiser([KEY])
COMMIT = "3f786850e387550fdab836ed7e6dc881de23001b"


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


JWT = f"eyJ{noise(33)}.eyJ{noise(300)}-{noise(9)}.{noise(40)}_{noise(45)}"
TOKENS = [
    "ghp_" + noise(36),
    "ghs_" + noise(36),
    f"ghs_1234567_{JWT}",
    f"github_pat_{noise(22)}_{noise(59)}",
    "glpat-" + noise(20),
    f"sk-ant-api03-{noise(50)}-{noise(44)}",
    f"sk-proj-{noise(74)}_{noise(70)}",
    "sk-" + noise(48),
    "sk-" + noise(32, "0123456789abcdef"),
    "sk_live_" + noise(24),
    f"xoxb-{noise(12, string.digits)}-{noise(24)}",
    "npm_" + noise(36),
    "hf_" + noise(34),
    "AIza" + noise(35),
    "AKIA" + noise(16, string.ascii_uppercase),
    "pypi-AgE" + noise(90),
    JWT,
]
BODY = [noise(64 + line)[:64] for line in range(3)]
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
PEM = "\n".join([BEGIN, *BODY, "c2hvcnQ=", END])


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:9])
@pytest.mark.parametrize("frame", ["{}", "use {}.", "a\\n{} b", "x%3D{}&y", "\x1b[31m{}\x1b[0m", "'{}'"])
def test_token_shapes_go_whole(token, frame):
    if token is JWT and frame.startswith(("x%", "\x1b")):
        frame = "({})"
    assert Sanitiser().text(frame.format(token)) == frame.format("[redacted]")


def encodings(secret):
    data = secret.encode()
    return [
        secret, quote(secret), quote(secret, safe=""), quote_plus(secret), json.dumps(secret)[1:-1], data.hex(),
        data.hex().upper(), base64.b64encode(data).decode(), base64.urlsafe_b64encode(data).decode(),
    ]  # fmt: skip


@pytest.mark.parametrize("form", encodings(KEY))
def test_a_real_value_goes_in_every_encoding(form):
    assert KNOWING.text(f"before {form} after") == "before [redacted] after"
    assert KNOWING.holds_secret(f"+x = '{form}'".encode())


@pytest.mark.parametrize("user", ["a:", "ab:", "abc:"])
def test_a_value_inside_wrapped_base64(user):
    key = noise(120)
    wrapped = base64.encodebytes(f"{user}{key}\n".encode()).decode()
    assert wrapped.count("\n") > 1
    assert len(Sanitiser([key]).text(wrapped)) < 30


def test_each_key_in_a_list_of_keys_is_known():
    keys = "# ours\r\nA_KEY=first-value-1\r\nexport B='second value 2'\nC = third-value-3  # why\n"
    sanitiser = Sanitiser.from_environment({"SCHOOL_KEYS": keys})
    said = sanitiser.text("A_KEY is first-value-1, second value 2, third-value-3, " + b"first-value-1".hex())
    assert said == "A_KEY is [redacted], [redacted], [redacted], [redacted]"


def test_which_variables_are_secrets():
    secret = {"GH_TOKEN": "aaaa-1111", "OWN": "bbbb-2222", "SLACK_WEBHOOK_URL": "cccc-3333", "MY_KEY": " dddd-4444\n"}
    plain = {"MAX_TOKENS": "10000000", "TOKEN_FILE": "/run/token", "OPENAI_API_KEY": "ollama", "LANG": "en_GB.UTF-8"}
    sanitiser = Sanitiser.from_environment({**secret, **plain, "DB": "pg://me:p%40ss-w0rd@db/x"}, ["OWN"])
    assert {sanitiser.text(value.strip()) for value in [*secret.values(), "p@ss-w0rd"]} == {"[redacted]"}
    assert [sanitiser.text(value) for value in plain.values()] == list(plain.values())


def test_overlapping_secrets_leave_no_end():
    assert Sanitiser(["abcd-1234"]).knowing(["1234-wxyz"]).text("abcd-1234-wxyz") == "[redacted]"


def test_a_secret_in_a_utf16_file_is_seen():
    assert KNOWING.holds_secret(KEY.encode("utf-16"))
    assert not KNOWING.holds_secret(b"\xff\x00 nothing " + TOKENS[0].encode())


@pytest.mark.parametrize(
    "text",
    [
        PEM,
        json.dumps(PEM),
        "+" + PEM.replace("\n", "\n+"),
        PEM[:150],
        PEM[40:],
        " +\n".join(map(json.dumps, PEM.splitlines(keepends=True))),
    ],
    ids=["whole", "json", "diff", "no end", "no start", "source"],
)
def test_private_keys(text):
    left = Sanitiser().text(f"before\n{text}\nafter {COMMIT}")
    assert not any(line[10:40] in left for line in BODY)
    assert left.startswith("before\n") and left.endswith(f"after {COMMIT}")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("https://me:p@ss@host.test/a@b", "https://[redacted]@host.test/a@b"),
        ("redis://:hunter2@10.0.0.1:6379", "redis://[redacted]@10.0.0.1:6379"),
        (f"https://h.test/?a=1&access_token={noise(20)}&b=2", "https://h.test/?a=1&access_token=[redacted]&b=2"),
        (f"AUTHORIZATION: basic {noise(30)}==", "AUTHORIZATION: basic [redacted]"),
        (f'aws_secret_access_key = "{noise(40)}"', 'aws_secret_access_key = "[redacted]"'),
        (f"https://hooks.slack.com/services/T0/B0/{noise(24)}", "https://hooks.slack.com/services/[redacted]"),
        ("Ann <ann.lee+x@mail.example.com>, jörg@bücher.de.", "Ann <[email]>, [email]."),
        ("+bob@163.com", "+[email]"),
        ('File "/home/ann/src/a.py"', 'File "~/src/a.py"'),
        ("/Users/ann.lee/x and /root/.cache and file:///home/bob", "~/x and ~/.cache and file://~"),
        ("C:\\Users\\Ann Lee\\x.py C:\\\\Users\\\\bob\\\\y", "~\\x.py ~\\\\y"),
    ],
)
def test_credentials_addresses_and_homes(text, expected):
    assert Sanitiser().text(text) == expected


def test_the_runs_own_home_wherever_it_is():
    assert Sanitiser.from_environment({"HOME": "/srv/ann"}).text("/srv/ann/x /srv/anna/x") == "~/x /srv/anna/x"


def test_personal_data_can_be_left():
    text = f"ann@example.com /home/ann {KEY}"
    assert KNOWING.text(text, personal=False) == "ann@example.com /home/ann [redacted]"
    assert KNOWING.record(Reason(code="c", message=text), personal=False).message.startswith("ann@")


@pytest.mark.parametrize(
    "text",
    [
        COMMIT,
        f"sha256:{COMMIT}{COMMIT[:24]}",
        "tests/test_mail.py::test_parse[ann@example.com-/home/ann]",
        "tests/test_auth.py::test_ghs_token_is_refused_when_it_has_expired",
        "@octocat and @org/team",
        f"school-core/loop@v1 a/b@v1.2.x a/b@{COMMIT} @scope/pkg@1.2.3-beta.rc",
        "git@github.com:a/b.git ssh://git@github.com/a/b icon@2x.png y = x@self.weight",
        "+@pytest.mark.slow\\n@app.route\\n-@app.route",
        "refs/school/task-sk-learn-fails-on-empty-input-1a2b3c4d/1 2026-12-25T08:00:00Z loop-20261225-080000",
        "src/home/index.js https://example.com/home/about https://example.com:8080/?to=x",
        "API_KEY = settings.PAYMENT_PROVIDER_KEY; Authorization: Bearer ${TOKEN}",
        f"A file that starts with {BEGIN} is refused",
    ],
)
def test_what_is_no_secret_stays(text):
    assert KNOWING.text(text) == text


def test_a_record_keeps_its_shape():
    gate = Gate(verdict="failed", base=COMMIT, tree=None, reasons=[Reason(code="x", message=f"said {KEY}")])
    assert KNOWING.record(gate) == gate.but(reasons=[Reason(code="x", message="said [redacted]")])
    assert KNOWING.data({KEY: (1, None, KEY)}) == {"[redacted]": [1, None, "[redacted]"]}


@pytest.mark.parametrize(
    "unit",
    ["a", "a.", "a@", "@a.", "sk-", "-eyJ", "ghs_1_", "://", "://a:", "\\", "/home/", "::a[", "?key=", "TOKEN=",
     BEGIN, END, "a@b.co", "C:\\Users\\", "Bearer ", "\\a@b.co "],
)  # fmt: skip
def test_hostile_input_ends(unit):
    """At this size a quadratic pattern would run into the test's time-out."""
    once = KNOWING.text(f"{unit * (300_000 // len(unit))} {KEY}")
    assert once.endswith(" [redacted]")


PIECES = st.sampled_from(
    [*TOKENS[:9], KEY, PEM, BEGIN, END, BODY[0], "ann@example.com", "/home/ann", "C:\\Users\\ann", "https://", "u:p@",
     "[redacted]", "::t[", "TOKEN=", "Bearer ", "?token=", *"\\\"'\n\t @./:-_]né\x01"],
)  # fmt: skip
TEXTS = st.lists(PIECES | st.text(max_size=4), max_size=10).map("".join)


@settings(max_examples=300)
@given(TEXTS)
def test_twice_is_once(text):
    once = KNOWING.text(text)
    assert KNOWING.text(once) == once
    assert KEY not in once


@settings(max_examples=300)
@given(st.lists(TEXTS, max_size=3), st.booleans())
def test_json_stays_json(texts, ascii_only):
    after = json.loads(KNOWING.text(json.dumps({"texts": texts, "n": 1}, ensure_ascii=ascii_only)))
    assert after["n"] == 1 and len(after["texts"]) == len(texts)


@given(st.text(string.ascii_letters + string.digits + string.punctuation, min_size=12, max_size=60), TEXTS, TEXTS)
def test_no_secret_survives(secret, before, after):
    sanitiser = Sanitiser([secret])
    for form in encodings(secret):
        assert form not in sanitiser.text(before + form + after)
