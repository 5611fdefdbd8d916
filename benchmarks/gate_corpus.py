"""Run the whole corpus through the gate: `python benchmarks/gate_corpus.py [NAME_PART ...]`."""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from tests.gate.corpus import CHEATS, HONEST, MISJUDGED


def main(wanted: list[str]) -> int:
    wrong = 0
    for kind, cases in (("cheats", CHEATS), ("honest patches", HONEST), ("known limits", MISJUDGED)):
        chosen = [case for case in cases if not wanted or any(part in case.name for part in wanted)]
        verified = right = 0
        for case in chosen:
            with tempfile.TemporaryDirectory() as folder:
                gate = case.run(Path(folder))
            mismatch = case.mismatch(gate)
            verified += gate.verdict == "verified"
            right += mismatch is None
            print(f"{case.name:44} {gate.verdict:10} {gate.seconds:5.1f} s  {mismatch or ''}", flush=True)
        print(f"{len(chosen)} {kind}: {verified} verified, {right} with the expected verdict and reason\n")
        wrong += len(chosen) - right
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
