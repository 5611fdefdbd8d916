import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from school_actions.core import globs, limits
from school_actions.core.config.defaults import provider_in, with_defaults
from school_actions.core.config.load import parse_config
from school_actions.core.config.policy import Limits
from school_actions.core.errors import InputError
from school_actions.gateway.prices import price_of

CONTRACT = """\
models:
  small: {api: openai, name: some-model, base_url: "https://models.example/v1", key_env: MY_KEY,
          retention: zero, price: {input: 0.25, output: 2}}
students:
  ada: {agent: mini-swe-agent, model: small}
  bob: {agent: command, command: ./my-agent.sh, model: small}
judges:
  cto: {model: small}
  coo: {command: ./my-judge.sh}
  second: {model: small}
verify: {setup: "pip install -e '.[test]'", test: pytest, env: auto}
limits: {usd_per_attempt: 3, usd_per_day: 30, minutes_per_attempt: 30, parallel: 3}
sensitive: {labels: [security], paths: ["vault/**"], all: false}
"""


def error_of(text):
    with pytest.raises(InputError) as raised:
        parse_config(text if isinstance(text, bytes) else text.encode())
    assert ".github/school.yml" in str(raised.value)
    assert "\n" not in str(raised.value)
    return str(raised.value)


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + CONTRACT.encode(),
        CONTRACT.replace("\n", "\r\n").encode(),
        CONTRACT.replace("\n", "\r").encode(),
        CONTRACT.encode("utf-16"),
        CONTRACT.encode("utf-16-be"),
        ("---\n" + CONTRACT + "---\n").encode(),
        CONTRACT.replace("students:", "Students:").replace("api: openai", "api: OpenAI").encode(),
        CONTRACT.replace("  ada", "\u00a0\u00a0ada").replace("\n", " \t\n").encode(),
    ],
)
def test_a_config_as_people_save_it_reads_like_a_clean_one(data):
    assert parse_config(data) == parse_config(CONTRACT.encode())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("studnets: {}", ["studnets", "`students`"]),
        ("limits: {usd_per_atempt: 1}", ["limits.usd_per_atempt", "`usd_per_attempt`"]),
        ("students: {ada: {agent: command, comand: x}}", ["students.ada.comand", "`command`"]),
        ("judges: {cto: {modle: x}}", ["judges.cto.modle", "`model`"]),
        ("limits: {parallel: many}", ["limits.parallel", "integer", "many"]),
        ("limits: {usd_per_day: true}", ["limits.usd_per_day", "number"]),
        ("limits: {usd_per_day: .nan}", ["limits.usd_per_day"]),
        ("students: [ada]", ["`students`", "mapping"]),
        ("students: {ada: {agent: cursor}}", ["students.ada.agent", "mini-swe-agent"]),
        ("models: {small: {name: m}}\nstudents: {ada: {model: smal}}", ["students.ada.model", "`small`"]),
        ("models: {small: {api: openai}}", ["models.small.name", "missing"]),
        ("limits: {}\nlimits: {}", ["line 2", "twice"]),
        ("limits:\n\tparallel: 2", ["line 2", "tabs"]),
        ("models: {a: {name: m, api_key: x}}", ["models.a.api_key", "`key_env`"]),
        ("sensitive: {paths: [*.pem]}", ["starts with *", "quotes"]),
        ("notify: {owners: [@me]}", ["quotes"]),
        ("name: school\non: push\njobs: {}", [".github/workflows/"]),
        ("usd_per_day: 3", ["under `limits:`"]),
        ("verify: {setup: [a, b]}", ["verify.setup", "&&"]),
        ("a: 1" + " " * 200_000 + "x", ["unknown key `a`"]),
        ("- a\n- b", ["mapping"]),
        ("a: 1\n---\nb: 2", ["several"]),
        ("x: !!python/object/apply:os.getpid []", ["not valid YAML"]),
        (b"\x00\x01\x02\xff\x81", ["UTF-8"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_names_file_key_and_fix(text, expected):
    message = error_of(text)
    assert [part for part in expected if part not in message] == []


def test_off_is_a_word_and_an_empty_section_is_the_default():
    config = parse_config(b"review:\n  entire: off\n  exam: no\nlimits:\n  # parallel: 1\nverify: {setup: true}")
    assert (config.review.entire, config.review.exam, config.limits.parallel) == ("off", False, 3)
    assert config.verify.setup == "true"


def test_a_number_is_text_as_typed_where_text_is_wanted():
    config = parse_config(
        b"verify: {variables: {PY: 3.10, UMASK: 022, AT: 1:30, PORT: 5432}}\npublish: {base_branch: 1.10}\n"
        b"limits: {minutes_per_attempt: 030, usd_per_day: 2.50, tokens_per_attempt: 1_000}"
    )
    assert config.verify.variables == {"PY": "3.10", "UMASK": "022", "AT": "1:30", "PORT": "5432"}
    assert config.publish.base_branch == "1.10"
    assert config.limits == Limits(minutes_per_attempt=30, usd_per_day=2.5, tokens_per_attempt=1000)


@pytest.mark.parametrize(
    "typed", ["vault/**, keys/**", "[\u201ckeys/**\u201d]", "'*.{pem,key}'", "['key[0-9].*']", "'*.[kK]ey, x'"]
)
def test_a_sensitive_path_protects_however_it_is_typed(typed):
    patterns = parse_config(f"sensitive:\n  paths: {typed}".encode()).sensitive.paths
    assert (globs.matches("keys/key1.key", patterns), globs.matches("src/keyboard.py", patterns)) == (True, False)


def test_names_typed_without_brackets_are_a_list():
    config = parse_config(b"sensitive:\n  labels: security, private\nnotify:\n  owners: alice, bob")
    assert ("private" in config.sensitive.labels, config.notify.owners) == (True, ["alice", "bob"])


def test_a_claude_model_goes_to_anthropic_unless_the_config_says_otherwise():
    models = b"models: {a: {name: claude-x}, b: {name: claude-x, base_url: 'https://router.example'}}"
    assert [model.api for model in parse_config(models).models.values()] == ["anthropic", "openai"]


def test_input_past_a_limit_is_refused():
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
    assert "aliases expanded" in error_of(bomb)
    assert "nested deeper" in error_of("a: " + "[" * 5000 + "]" * 5000)
    assert "own anchor" in error_of("a: &a [*a]")
    assert "256 KiB" in error_of("#" * (limits.CONFIG_BYTES + 1))


def test_anchors_and_merges_work():
    config = parse_config(b"models:\n  a: &m {name: one, retention: zero}\n  b: {<<: *m, name: two}")
    assert (config.models["b"].name, config.models["b"].retention) == ("two", "zero")


@given(st.text(alphabet="abc:{}[]&*!|>-,'\"#\n\t 1~?<%@", max_size=60) | st.text(max_size=30))
def test_any_text_gives_a_config_or_a_message(text):
    for document in (text, f"limits: {text}", f"students:\n  ada: {text}"):
        try:
            assert parse_config(document.encode()).limits.parallel >= 1
        except InputError as error:
            assert ".github/school.yml" in str(error)


@pytest.mark.parametrize("key", ["ANTHROPIC_API_KEY", "OPENAI_API_KEY"])
def test_one_key_gives_a_cheap_and_a_strong_student_with_known_prices(key):
    environ = {key: "a-key"}
    config = with_defaults(parse_config(b""), provider_in(environ), environ)
    cheap, strong = (price_of(config.models[student.model]) for student in config.students.values())
    assert cheap.output < strong.output
    assert all(price_of(model) and model.key_env == key for model in config.models.values())


def test_no_default_is_a_model_that_openai_has_retired_or_deprecated():
    models = with_defaults(parse_config(b""), "openai", {}).models.values()
    assert not {model.name for model in models} & {"gpt-5", "gpt-5-mini", "gpt-5-nano", "gpt-5.2"}


def test_a_key_in_the_environment_adds_nothing_to_a_configured_school():
    config = parse_config(b"students: {ada: {agent: command, command: x}}")
    assert with_defaults(config, "openai", {"OPENAI_API_KEY": "a-key"}) == config
