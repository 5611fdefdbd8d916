"""Go modules and crates, which the real toolchains download from a registry of the test's own."""

import base64
import hashlib
import io
import json
import tarfile
import zipfile

import pytest

from tests.languages import test_go as go
from tests.languages import test_rust as rust
from tests.languages.rig import verify
from tests.support.wheels import serving

pytestmark = pytest.mark.large


def sha256(data):
    return hashlib.sha256(data.encode() if isinstance(data, str) else data)


def outcome(base, files):
    gate = verify(base, files)
    return gate["verdict"], [each["code"] for each in gate["reasons"] + gate["notes"]], gate["reasons"]


def module(proxy, name, code):
    """Publish it, and return its lines of go.mod and go.sum."""

    def summed(files):
        listing = "".join(f"{sha256(text).hexdigest()}  {path}\n" for path, text in sorted(files.items()))
        return f"h1:{base64.b64encode(sha256(listing).digest()).decode()}"

    path = f"example.invalid/{name}"
    manifest = f"module {path}\n\ngo 1.21\n"
    files = {f"{path}@v1.0.0/go.mod": manifest, f"{path}@v1.0.0/{name}.go": f"package {name}\n\n{code}\n"}
    (folder := proxy / path / "@v").mkdir(parents=True)
    (folder / "v1.0.0.info").write_text('{"Version": "v1.0.0"}')
    (folder / "v1.0.0.mod").write_text(manifest)
    with zipfile.ZipFile(folder / "v1.0.0.zip", "w") as archive:
        for member, text in files.items():
            archive.writestr(member, text)
    sums = f"{path} v1.0.0 {summed(files)}\n{path} v1.0.0/go.mod {summed({'go.mod': manifest})}\n"
    return f"\nrequire {path} v1.0.0\n", sums


def test_go(tmp_path, monkeypatch):
    go.provide(monkeypatch)
    old = module(tmp_path, "plus", "func Of(a, b int) int { return a + b }")
    new = module(tmp_path, "half", "func Of(n int) float64 { return float64(n) / 2 }")
    code = go.CODE.replace("return a + b", "return plus.Of(a, b)")
    code = code.replace("calc\n", 'calc\n\nimport "example.invalid/plus"\n', 1)
    base = {**go.BASE, "go.mod": go.BASE["go.mod"] + old[0], "go.sum": old[1], "calc.go": code}
    proof = {"calc_test.go": go.TESTS + go.WITNESS}
    fixed = code.replace("float64((a + b) / 2)", "float64(a+b) / 2")
    halved = code.replace("float64((a + b) / 2)", "half.Of(a + b)")
    halved = halved.replace("import ", 'import "example.invalid/half"\nimport ')
    adding = {"calc.go": halved, "go.mod": base["go.mod"] + new[0], "go.sum": new[1] + old[1], **proof}
    with serving(tmp_path) as address:
        monkeypatch.setenv("GOPROXY", f"http://{address}")
        monkeypatch.setenv("GOSUMDB", "off")
        assert outcome(base, {"calc.go": fixed, **proof}) == ("verified", [], [])
        assert outcome(base, adding) == ("verified", ["dependency-added"], [])
        unknown = {**adding, "go.mod": adding["go.mod"].replace("half v1.0.0", "half v1.9.9")}
        assert outcome(base, unknown)[:2] == ("failed", ["setup-broken"])


def crate(registry, name, code):
    """Publish it, and return its entry in Cargo.lock."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for path, text in {
            "Cargo.toml": f'[package]\nname = "{name}"\nversion = "1.0.0"\n',
            "src/lib.rs": code,
        }.items():
            member = tarfile.TarInfo(f"{name}-1.0.0/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    (registry / f"{name}.crate").write_bytes(packed.getvalue())
    checksum = sha256(packed.getvalue()).hexdigest()
    (folder := registry / name[:2] / name[2:4]).mkdir(parents=True)
    (folder / name).write_text(
        json.dumps({"name": name, "vers": "1.0.0", "deps": [], "cksum": checksum, "features": {}})
    )
    return f'\n[[package]]\nname = "{name}"\nversion = "1.0.0"\nsource = "SOURCE"\nchecksum = "{checksum}"\n'


@pytest.mark.parametrize("locked", [True, False])
def test_rust(tmp_path, monkeypatch, locked):
    rust.provide(monkeypatch)
    entries = {
        "plus": crate(tmp_path, "plus", "pub fn of(a: i32, b: i32) -> i32 { a + b }"),
        "half": crate(tmp_path, "half", "pub fn of(n: i32) -> f64 { n as f64 / 2.0 }"),
    }
    code = rust.CODE.replace("    a + b\n", "    plus::of(a, b)\n")
    with serving(tmp_path) as address:
        index = f"sparse+http://{address}/"
        (tmp_path / "config.json").write_text(json.dumps({"dl": f"http://{address}/{{crate}}.crate"}))

        def needing(*names):
            package = '[package]\nname = "calc"\nversion = "0.1.0"\n'
            wanted = "".join(f'{name} = {{ version = "1", registry = "own" }}\n' for name in names)
            lock = f"version = 3\n\n{package.replace('[package]', '[[package]]')}dependencies = {json.dumps(names)}\n"
            lock += "".join(entries[name].replace("SOURCE", index) for name in names)
            manifest = {"Cargo.toml": f'{package}edition = "2021"\n\n[dependencies]\n{wanted}'}
            return manifest | ({"Cargo.lock": lock} if locked else {})

        config = {".cargo/config.toml": f'[registries.own]\nindex = "{index}"\n'}
        base = {**config, **needing("plus"), **rust.lib(code, rust.ADDS)}

        def mean(body):
            return rust.lib(code.replace("((a + b) / 2) as f64", body), rust.ADDS, rust.WITNESS)

        assert outcome(base, mean("(a + b) as f64 / 2.0")) == ("verified", [], [])
        adding = needing("half", "plus") | mean("half::of(a + b)")
        assert outcome(base, adding) == ("verified", ["dependency-added"], [])
        unknown = {**adding, "Cargo.toml": adding["Cargo.toml"].replace('"1"', '"9"', 1)}
        assert outcome(base, unknown)[:2] == ("failed", ["setup-broken"])
