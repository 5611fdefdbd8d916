"""The campus, roles, anchors and a repository's own guides."""

import re

import pytest
import yaml

from school_actions.core.errors import InputError
from school_actions.host import places
from school_actions.repo.texts import Texts
from tests.memory.parts import PROJECT, texts
from tests.support.repos import commit

ANCHORS, ROLES = ".github/school/anchors.yaml", ".github/school/roles.yaml"


def sources(context, kind):
    return [item.source for item in context.layers.ambient if item.kind == kind]


def test_every_shipped_role_finds_its_anchors(exchange):
    here = exchange(PROJECT)
    shipped = Texts(here.trees, here.base)
    assert len(shipped.anchors()) > 22 and {"TDD", "Fagan Inspection", "YAGNI"} <= set(shipped.anchors())
    for name, role in yaml.safe_load(places.shipped("config/roles.yaml").read_text())["roles"].items():
        assert re.findall(r"(?m)^- \[(.+?)\]", shipped.role(name)) == role["anchors"]


def test_anchors_fit_the_task(exchange):
    here = exchange(PROJECT)
    own = sources(here.recall("mean() is wrong"), "anchor")
    assert "TDD" in own
    assert sources(here.recall("Deadlocks in mean()"), "anchor") == [*own, "Happens-Before"]
    assert sources(here.recall("mean()\nMind [kiss].", labels=["Security"]), "anchor") == [*own, "KISS", "OWASP Top 10"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_repository_adds_changes_and_removes_anchors(exchange, encoding):
    own = (
        "anchors:\r\n  '[Money]': {text: Use Decimal., when: 'price, 404'}\r\n  House: Keep it flat.\r\n"
        "  tdd: Test first, please.\r\n  YAGNI: null\r\n"
    )
    here = exchange({**PROJECT, ANCHORS: own.encode(encoding)})
    assert sources(here.recall("mean() is wrong"), "anchor") == ["TDD", "House"]
    said = texts(here.recall("Prices are wrong"), "ambient")
    assert "[Money] Use Decimal." in said and "[TDD] Test first, please." in said


@pytest.mark.parametrize(
    ("when", "title"),
    [
        ("[price]", "The \u201cprice\u201d is wrong"),
        ("[time zone]", "Wrong time\u00a0zone"),
        ("[caf\u00e9]", "The cafe\u0301 is closed"),
        ("[价格]", "计算价格不对"),
        ("invoice; price", "The price is wrong"),
        ("|\n      invoice\n      price", "The price is wrong"),
    ],
)
def test_an_anchors_words_are_found_as_people_type_them(exchange, when, title):
    here = exchange({ANCHORS: f"anchors:\n  Money:\n    text: Use Decimal.\n    when: {when}\n"})
    assert "Money" in sources(here.recall(title), "anchor")


def test_a_text_that_is_a_link_is_read_where_it_leads(exchange):
    here = exchange({"docs/CAMPUS.md": "Our campus.\n", ANCHORS: ""})
    (here.repo / ".github/school/campus.md").symlink_to("../../docs/CAMPUS.md")
    assert Texts(here.trees, commit(here.repo, {})).campus() == "Our campus."
    with pytest.raises(InputError, match=r"campus\.md is a link"):
        Texts(here.trees, commit(here.repo, {"docs/CAMPUS.md": None})).campus()


def test_a_repository_changes_part_of_a_role(exchange):
    here = exchange({**PROJECT, ROLES: "roles:\n  CTO: {anchors: stride}\n"})
    role = Texts(here.trees, here.base).role("cto")
    assert role.startswith("You are the CTO") and re.findall(r"\[(.+?)\]", role) == ["STRIDE"]


@pytest.mark.parametrize(
    ("path", "content", "said"),
    [
        (ANCHORS, "anchor: {}", "Did you mean `anchors`"),
        (ANCHORS, "anchors: {A: {txet: x}}", "`anchors.A.txet`: unknown key. Did you mean `text`"),
        (ANCHORS, "anchors: [A]", "not a mapping"),
        (ANCHORS, "anchors: {A: [x]}", "`anchors.A`"),
        (ANCHORS, "anchors:\n  Money:\n  text: Use Decimal.", "Indent `text`"),
        (ANCHORS, "anchors: {YANGI: null}", "Did you mean `YAGNI`"),
        (ANCHORS, "format: 2", "upgrade"),
        (ROLES, "roles: {studnet: x}", "Did you mean `student`"),
        (ROLES, "roles: {student: {anchors: [YAGN]}}", "Did you mean `YAGNI`"),
    ],
)
def test_a_mistake_names_the_file_and_the_fix(exchange, path, content, said):
    with pytest.raises(InputError, match=re.escape(path)) as raised:
        exchange({**PROJECT, path: content}).recall("x")
    assert said in str(raised.value)


def test_texts_and_guides_come_from_the_policy_commit(exchange):
    here = exchange({**PROJECT, "AGENTS.md": "Policy rule.\n", "CLAUDE.md": "Policy rule.\n"})
    planted = dict.fromkeys(["AGENTS.md", ".github/school/campus.md"], "Planted.\n")
    said = texts(here.recall("x", tree=commit(here.repo, {**planted, ANCHORS: "anchors: {A: Planted.}"})), "ambient")
    assert said.count("Policy rule.") == 1 and "Planted" not in said


def test_only_the_relevant_parts_of_long_guides(exchange):
    filler = "".join(f"## Deploying region {n}\n\n{'Ask the platform crew for a slot. ' * 6}\n\n" for n in range(9))
    context = exchange(
        {
            **PROJECT,
            "AGENTS.md": f"{filler}## Rounding\n\nHalves round to even.\n\n```sh\n# not a heading\nmake round\n```\n",
            "CONTRIBUTING.rst": "Conduct\n=======\n\nBe kind.\n\nRunning tests\n-------------\n\nUse make check.\n",
            "docs/GLOSSARY.md": "# Glossary\n\n- **Mean**: the arithmetic one.\n- **Tenant**: a customer.\n",
            "web/AGENTS.md": "Use tabs.\n",
            "notes/.obsidian/app.json": "{}",
            "notes/Averages.md": "---\ntags: [x]\n---\nWe kept calc.py free of numpy.\n",
            "notes/Lunch.md": "Soup on Mondays.\n",
            "adr/1.md": "# Rounding a mean\n\nNever down.\n",
        }
    ).recall("mean() rounds down", {"memory": {"vault": "adr/", "guide_tokens": 100}})
    said = texts(context, "ambient")
    for wanted in ("to even", "# not a heading", "make check", "arithmetic", "numpy", "Never down"):
        assert wanted in said
    for unwanted in ("platform", "Be kind", "Tenant", "tabs", "Soup", "tags"):
        assert unwanted not in said
    assert "AGENTS.md:37" in sources(context, "guide")


def test_a_guide_for_agents_arrives_whole_with_what_it_imports(exchange):
    guide = "".join(f"## Topic {n}\n\n{'Keep it plain and short. ' * 12}\n\n" for n in range(60))
    guide += "Follow @docs/style.md, @vault/keys.md and @../outside.md. Ask @someone. `@docs/code.md` is no import."
    files = {"docs/agents/guide.md": guide.replace("@docs/", "@../").replace("@vault", "@../../vault")}
    files |= {"docs/style.md": "Tabs. @deeper.md", "docs/deeper.md": "Wide. @style.md", "docs/code.md": "Unwanted"}
    here = exchange({**PROJECT, **files, "vault/keys.md": "Unwanted", "CLAUDE.md": "@AGENTS.md"})
    (here.repo / "AGENTS.md").symlink_to("docs/agents/guide.md")
    policy = commit(here.repo, {})
    context = here.recall("mean() rounds down", policy=policy, hidden=["vault/**"])
    assert sources(context, "guide") == ["docs/agents/guide.md", "docs/style.md", "docs/deeper.md", "CLAUDE.md"]
    said = texts(context, "ambient")
    assert (said.count("Keep it plain"), "Unwanted" in said, context.left_out) == (720, False, [])
