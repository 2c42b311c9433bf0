"""Try every mutant and planted fault, and fail if one survives that is not known to be harmless."""

import argparse
import os
import sys
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from tools.mutants import deep_faults, targets
from tools.mutants.functions import ROOT, Function, find
from tools.mutants.planted import try_faults
from tools.mutants.trials import Trials

EQUIVALENT = Path(__file__).with_name("equivalent.txt")
KILLED, HARMLESS, SURVIVED, MISLISTED = FATES = "killed", "equivalent", "SURVIVED", "MISLISTED"


class Tally:
    """The fates of the mutants, by folder. It prints each one that needs attention."""

    def __init__(self) -> None:
        lines = EQUIVALENT.read_text(encoding="utf-8").splitlines()
        self.unmet = {line for line in lines if line and not line.startswith("#")}
        self.fates: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, folder: str, label: str, killed: bool) -> None:
        if label in self.unmet:
            self.unmet.remove(label)
            fate = MISLISTED if killed else HARMLESS
        else:
            fate = KILLED if killed else SURVIVED
        self.fates[folder][fate] += 1
        if fate in (SURVIVED, MISLISTED):
            print(fate, label, file=sys.__stdout__, flush=True)

    def add_mutant(self, function: Function, label: str, killed: bool) -> None:
        self.add(function.folder, label, killed)

    def report(self) -> bool:
        """Print the counts, and say whether all is well."""
        total = sum(self.fates.values(), Counter())
        print(*(f"{heading:>10}" for heading in ("", "mutants", *FATES)))
        for folder, fates in [*self.fates.items(), ("all", total)]:
            print(*(f"{cell:>10}" for cell in (folder, fates.total(), *(fates[f] for f in FATES))))
        return not total[SURVIVED] and not total[MISLISTED]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.mutants", description=__doc__)
    parser.add_argument("filter", nargs="*", help="part of a folder's or a function's name")
    wanted = parser.parse_args().filter or [""]
    functions = [
        f for f in find(targets.FUNCTIONS) if any(w in f"{f.folder}/{f.name}" for w in wanted)
    ]
    faults = [fault for fault in deep_faults.FAULTS if any(w in fault[0] for w in wanted)]
    if not functions and not faults:
        parser.error(f"nothing matches {' or '.join(wanted)}")

    os.chdir(ROOT)
    os.environ |= {"NUMBA_DISABLE_JIT": "1", "OPENBLAS_NUM_THREADS": "1"}  # threads do not fork
    tally = Tally()
    if functions:
        options = ["-qq", "--capture=sys", "--no-summary", "-p", "no:cacheprovider"]
        if code := pytest.main([*options, *targets.TESTS], [Trials(functions, tally.add_mutant)]):
            sys.exit(code)
    for label, killed in try_faults(faults, deep_faults.TESTS):
        tally.add("deep", label, killed)

    tried = {function.name for function in functions}
    gone = sorted(x for x in tally.unmet if wanted == [""] or x.partition(":")[0] in tried)
    for label in gone:
        print("GONE", label)
    if not tally.report() or gone:
        sys.exit(f"Add a test for each survivor, or mend {EQUIVALENT.relative_to(ROOT)}.")


if __name__ == "__main__":
    main()
