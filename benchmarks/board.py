"""The board of an invented school: `python -m benchmarks.board [--attempts N] [--screenshots DIR]`.

It prints the best of three: the whole of `school board`, and Chromium from navigation until a task's timeline shows.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

from tests.support.browser import chromium
from tests.support.loop import school
from tests.support.sample_school import sample_school

_SCREENS = {"light": (1280, 900, "light"), "dark": (1280, 900, "dark"), "phone": (390, 844, "light")}
_UNTIL_USED = """() => new Promise((done) => {
  const row = document.querySelector("#state-done .task");
  const painted = () => requestAnimationFrame(() => setTimeout(() => done(performance.now() / 1000)));
  new MutationObserver(painted).observe(row, { childList: true });
  row.firstChild.click();
})"""


def build(repo: Path, out: Path) -> tuple[float, float]:
    before, start = os.times(), time.perf_counter()
    ran = school("board", "--repo", repo, "--out", out)
    assert ran.code == 0, ran.stderr
    return time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])


def use(browser, index: Path) -> float:
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(index.as_uri())
        return page.evaluate(_UNTIL_USED)


def photograph(browser, index: Path, folder: Path) -> None:
    for name, (width, height, scheme) in _SCREENS.items():
        with browser.new_context(viewport={"width": width, "height": height}, color_scheme=scheme) as context:
            page = context.new_page()
            page.goto(index.as_uri())
            if name != "light":
                page.click("#state-held .task > summary")
                page.click("text=Diff of")
            page.screenshot(path=folder / f"{name}.png", full_page=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--attempts", type=int, default=5000)
    parser.add_argument("--screenshots", type=Path, help="save light, dark and phone screenshots there instead")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temp:
        repo, index = sample_school(Path(temp, "sample-shop"), args.attempts), Path(temp, "board/index.html")
        wall, processor = min(build(repo, index.parent) for _ in range(1 if args.screenshots else 3))
        print(f"build: {wall:.2f} s ({processor:.2f} s of processor); index.html: {index.stat().st_size // 1024} KiB")
        with chromium() as browser:
            if args.screenshots:
                photograph(browser, index, args.screenshots)
            else:
                print(f"usable: {min(use(browser, index) for _ in range(3)):.2f} s")


if __name__ == "__main__":
    main()
