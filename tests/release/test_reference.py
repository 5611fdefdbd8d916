"""The manual and the snapshot of what we offer cannot drift from the code."""

import json
import re
import subprocess
import sys

import jsonschema
import pytest
import yaml

from school_actions.core import limits
from scripts.reference import ROOT, generated
from tests.core.test_config import CONTRACT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def test_generated_files_are_current():
    """In offer.txt, read the difference: a line that goes, or a permission that comes, breaks users."""
    stale = [path for path, text in generated().items() if (ROOT / path).read_text() != text]
    assert stale == [], "Run `python -m scripts.reference`."


def test_the_schema_accepts_good_configs_and_refuses_a_typo():
    schema = json.loads((ROOT / "config/school.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    for text in (CONTRACT, (ROOT / "data/demo/school.yml").read_text()):
        jsonschema.validate(yaml.safe_load(text), schema)
    with pytest.raises(jsonschema.ValidationError, match="paralel"):
        jsonschema.validate({"limits": {"paralel": 2}}, schema)


def test_the_stated_limits_are_the_ones_in_force():
    page = (ROOT / "docs/config.md").read_text()
    stated = re.findall(r"(?m)^\| [^|]+ \| ([\d,]+(?: [KM]iB)?) \| `([A-Z_]+)` \|", page)
    assert len(stated) >= 10
    for name, value in stated:
        number, _, unit = name.replace(",", "").partition(" ")
        assert int(number) * {"": 1, "KiB": limits.KIB, "MiB": limits.MIB}[unit] == getattr(limits, value), value


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings], path


def test_the_readme_lists_every_page_and_its_workflow_is_the_shipped_one():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
    pasted = yaml.safe_load(re.search(r"(?s)```yaml\n(.*?)```", readme)[1])
    shipped = yaml.safe_load((ROOT / "config/workflows/school.yml").read_text())
    for key in ("uses", "permissions"):
        assert pasted["jobs"]["school"][key] == shipped["jobs"]["school"][key]
    assert pasted["jobs"]["school"]["with"]["task"] == shipped["jobs"]["school"]["with"]["task"]


def test_help_imports_no_library():
    code = "import sys; from school_actions.cli import main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True)
    assert {"pydantic", "yaml", "requests", "github"} & set(loaded.stdout.split()) == set()
