"""The real Nix, with a stand-in for nixpkgs, which cannot be had offline."""

import re
import shutil
from pathlib import Path

import pytest

from school_actions.project.environment import prepare
from school_actions.workspace.model import SetupFailed
from tests.project.running import sh
from tests.support.repos import CALC, make_context, tree_with, write

OURS = Path(__file__).resolve().parents[2] / "flake.nix"
NIXPKGS = """
{
  outputs = { self }: let
    forSystem = system: {
      mkShell = { packages ? [ ], ... }@rest: derivation (removeAttrs rest [ "packages" ] // {
        inherit system; name = "shell"; builder = "/bin/bash"; outputs = [ "out" ];
        PATH = builtins.concatStringsSep ":" (map (package: "${package}/bin") packages);
      });
    } // builtins.listToAttrs (map (name: { inherit name; value = "/usr"; })
      [ "python3" "git" "nodejs" "nix" "bubblewrap" "gnumake" "uv" "act" "actionlint" "shellcheck" ]);
  in { legacyPackages = { x86_64-linux = forSystem "x86_64-linux"; aarch64-linux = forSystem "aarch64-linux"; }; };
}
"""
OTHER = {"verify": {"test": "./check"}}


@pytest.fixture
def nix_site(tmp_path):
    """A repository with our own flake, whose shell has one more attribute."""

    def make(files, config=None, attribute='WHO = "base";', path=None):
        write(tmp_path, {"nixpkgs/flake.nix": NIXPKGS})
        flake = re.sub(r'"github:.*"', f'"path:{tmp_path}/nixpkgs"', OURS.read_text())
        flake = flake.replace("packages = forTests;", f"packages = forTests; {attribute}")
        environ = {f"NIX_{name.upper()}_DIR": str(tmp_path / "nix" / name) for name in ("store", "state", "log")}
        environ["NIX_CONFIG"] = "sandbox = false\nbuild-users-group =\nsubstituters =\nuse-registries = false"
        environ |= {"XDG_CACHE_HOME": str(tmp_path / "nix/cache"), **({"PATH": path} if path else {})}
        return make_context(tmp_path, {**files, "flake.nix": flake}, config, environ)

    return make


def test_tests_run_in_the_bases_shell_with_its_python(nix_site):
    ctx = nix_site(CALC)
    tree = tree_with(ctx, {"flake.nix": ctx.trees.read(ctx.base, "flake.nix").replace(b'"base"', b'"patch"')})
    said = sh(prepare(ctx, tree), 'echo "$WHO"; readlink -f "$(command -v python)"; pytest -q', tree)
    assert said.startswith("base\n/usr/bin/python3") and "2 passed" in said


def test_the_shells_hook_runs_inside_the_sandbox(nix_site, tmp_path):
    ctx = nix_site({}, OTHER, f'shellHook = "echo hello; touch {tmp_path}/ran; export HOOKED=yes; cd /";')
    assert sh(prepare(ctx), 'echo "$HOOKED $PWD"') == "yes /school/work" and not (tmp_path / "ran").exists()


def test_without_nix_there_is_no_fallback(nix_site, tmp_path):
    (tmp_path / "bwrap").symlink_to(shutil.which("bwrap"))
    with pytest.raises(SetupFailed, match="Nix is not installed") as caught:
        prepare(nix_site({}, OTHER, path=str(tmp_path)))
    assert (caught.value.reason.code, caught.value.blame) == ("no-nix", "base")


def test_a_shell_that_does_not_evaluate_is_named(nix_site):
    with pytest.raises(SetupFailed, match="verifyShell") as caught:
        prepare(nix_site({}, OTHER, 'WHO = throw "broken here";'))
    assert "broken here" in caught.value.reason.detail


def test_the_owner_may_choose_the_host(nix_site):
    assert sh(prepare(nix_site({}, {"verify": {"test": "./check", "env": "host"}})), 'echo "$WHO"') == ""


def test_a_flake_without_the_shell_matters_only_if_nix_is_required(tmp_path):
    files = {"flake.nix": "# no verifyShell here\n{ outputs = _: { }; }"}
    assert prepare(make_context(tmp_path / "a", files, OTHER)).shell.prelude == ""
    with pytest.raises(SetupFailed, match=r"no flake\.nix with a verifyShell"):
        prepare(make_context(tmp_path / "b", files, {"verify": {"test": "./check", "env": "nix"}}))
