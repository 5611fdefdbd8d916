"""What is known of common packages. An import is never turned into a download by guessing its name."""

import re

_SAME_NAME = """
    aiohttp anyio attrs babel chardet click coverage cryptography django docutils faker fastapi flaky flask freezegun
    httpx hypothesis jinja2 jsonschema lxml markupsafe mock more_itertools numpy packaging pandas parameterized pexpect
    pretend psutil py pydantic pyfakefs pygments pytest_asyncio pytest_mock pytz requests requests_mock responses respx
    rich scipy setuptools simplejson six sqlalchemy testfixtures testscenarios testtools time_machine toml tomli tomli_w
    tornado tqdm trio trustme typing_extensions tzdata urllib3 werkzeug wheel ddt
"""
# By the name under which they are imported.
DISTRIBUTIONS = {name: name.replace("_", "-") for name in _SAME_NAME.split()} | {
    "attr": "attrs", "bs4": "beautifulsoup4", "dateutil": "python-dateutil", "dotenv": "python-dotenv",
    "factory": "factory-boy", "hamcrest": "pyhamcrest", "IPython": "ipython", "jwt": "pyjwt", "OpenSSL": "pyopenssl",
    "PIL": "pillow", "pkg_resources": "setuptools<81", "sklearn": "scikit-learn", "vcr": "vcrpy", "yaml": "pyyaml",
}  # fmt: skip

# Plugins, by what shows in pytest's settings or command line.
PLUGIN_SETTINGS = {
    "pytest-cov": r"--(no-)?cov\b",
    "pytest-xdist": r"""(^|[\s'"])(-n[\s'",=]*(\d|auto|logical)|--numprocesses|--dist\b)""",
    "pytest-timeout": r"--timeout\b|(?<!\w)timeout'?\s*[=:]",
    "pytest-asyncio": r"asyncio[_-](mode|default)",
    "pytest-benchmark": r"--benchmark-",
    "pytest-django": r"DJANGO_SETTINGS_MODULE|--ds\b|--reuse-db",
    "pytest-doctestplus": r"--doctest-(plus|rst)|doctest_plus",
    "pytest-env": r"(?m)(^|')env'?\s*[=:]",
    "pytest-flake8": r"--flake8\b",
    "pytest-html": r"--html\b",
    "pytest-instafail": r"--instafail\b",
    "pytest-mypy": r"--mypy(?!-)",
    "pytest-randomly": r"--randomly-",
    "pytest-rerunfailures": r"--reruns\b",
    "pytest-socket": r"--(disable-socket|allow-hosts)",
}
# Plugins, by the fixtures and marks that tests use.
PLUGIN_USES = {
    "pytest-mock": r"def \w+\([^)]*\bmocker\b",
    "pytest-asyncio": r"mark\.asyncio\b",
    "pytest-benchmark": r"def test\w+\([^)]*\bbenchmark\b",
    "pytest-httpserver": r"def test\w+\([^)]*\bhttpserver\b",
    "pytest-timeout": r"mark\.timeout\b",
    "requests-mock": r"def test\w+\([^)]*\brequests_mock\b",
}

# Lists for developers are full of these. They are slow to install, their old pins often no longer build, and some
# reorder tests. They are installed only if the tests import them or the settings need them.
NOT_FOR_TESTS = re.compile(
    r"(flake8|sphinx|mkdocs|types|pylint|tox|jupyter|pre-commit|mypy|pyright|myst|poetry|hatch|pdm|nox|mkdocstrings)"
    r"(contrib)?(-.*)?|.*-(stubs|sphinx-themes?)|black|isort|ruff|ty|pyflakes|pycodestyle|pydocstyle|pep8.*|autopep8|yapf"
    r"|bandit|safety|twine|build|flit|bump.*|towncrier|check-manifest|codecov|coveralls|python-coveralls|furo|pdoc3?"
    r"|ipdb|pdbpp|pudb|notebook|ipykernel|pip|pip-tools|pip-audit|uv|typed-ast|codespell|pyupgrade|commitizen|prek|nose"
    r"|pytest-(sugar|randomly|random-order|watch|watcher|runner|black|flake8|mypy|ruff|pep8|checkdocs|enabler|pretty"
    r"|clarity|icdiff|testmon|github-actions-annotate-failures)"
)
# Too large to install because one optional module imports them.
HUGE = re.compile(r"(torch|tensorflow|jax|pyspark|ray|nvidia|cupy|transformers|pyqt|pyside).*")
