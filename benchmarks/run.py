"""Time our helpers beside their peers, and print the tables of docs/measurements.md.

    python benchmarks/run.py             every case, and the memory table
    python benchmarks/run.py letter nca  the cases whose names start so; also "memory"

Each case runs in a fresh process, once with the OPENBLAS_* variables as they are and, if any
is set, once without them. Every contender is credited with its better setting.
"""

import json
import os
import platform
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path
from statistics import median

from cases import BARE, CASES

from knn_helpers import timed

Times = dict[str, list[float]]
ROUNDS, SECONDS_EACH = 15, 8  # a contender stops at whichever comes first,
FEWEST_ROUNDS = 3  # but not before it has a spread


def measure(name: str) -> Times:
    """Run the contenders in turn, round after round, so that all meet the same machine."""
    contenders = CASES[name].make()
    times: Times = {who: [] for who in contenders}
    for _ in range(ROUNDS):
        for who, run in contenders.items():
            if len(times[who]) < FEWEST_ROUNDS or sum(times[who]) < SECONDS_EACH:
                time.sleep(0.2)  # the last library's idle threads spin for a moment
                result, seconds = timed(run)
                if not times[who] and hasattr(run, "check"):
                    run.check(result)
                times[who].append(seconds)
    return times


def best_of_settings(name: str) -> Times:
    given = dict(os.environ)
    unset = {key: value for key, value in given.items() if not key.startswith("OPENBLAS_")}
    command = [sys.executable, __file__, "--measure", name]
    settings = [given] if given == unset else [given, unset]
    runs = [json.loads(subprocess.check_output(command, env=env)) for env in settings]
    return {who: min((run[who] for run in runs), key=median) for who in runs[0]}


def shown(times: list[float]) -> str:
    unit, factor = ("s", 1) if max(times) >= 1 else ("ms", 1000)
    low, middle, high = (f"{factor * f(times):.3g}" for f in (min, median, max))
    return f"{middle} {unit} ({low}–{high})"


def row(name: str) -> str:
    case, times = CASES[name], best_of_settings(name)
    ours, bare = times.pop("ours"), times.pop(BARE, None)
    share = median(ours) / min(map(median, times.values()))

    def worded(share: float) -> str:
        return f"{1 / share:.2f}× faster" if share < 1 else f"{share:.2f}× the time"

    peers = "; ".join(f"{who} {shown(seconds)}" for who, seconds in times.items())
    target = ""
    if case.most is not None:
        target = f"{worded(case.most)}: {'met' if share <= case.most else '**missed**'}"
    cells = [case.title, shown(ours), peers, shown(bare) if bare else "", worded(share), target]
    return f"| {' | '.join(cells)} |"


def describe_machine() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.split(": ")[1] for line in lines if line.startswith("model name")]
    libraries = ["numpy", "faiss-cpu", "scikit-learn", "pandas", "threadpoolctl"]
    settings = [f"{k}={v}" for k, v in sorted(os.environ.items()) if k.startswith("OPENBLAS_")]
    return (
        f"{next(iter(names), platform.processor())}, {os.cpu_count()} cores; "
        f"Python {platform.python_version()}; "
        f"{', '.join(f'{name} {version(name)}' for name in libraries)}; "
        f"settings: {' '.join(settings) + ', and none' if settings else 'none'}."
    )


def main(wanted: tuple[str, ...]) -> None:
    names = [name for name in CASES if name.startswith(wanted or "")]
    if not names and "memory" not in wanted:
        sys.exit(f"No such case. There are: {', '.join(CASES)}, memory")
    os.environ["TQDM_DISABLE"] = "1"  # for the processes that do the work
    print(describe_machine(), end="\n\n")
    if names:
        print("| Work | Ours | Peers | Bare product | Against the best peer | Target |")
        print("|:--|:--|:--|:--|:--|:--|")
    for name in names:
        print(row(name), flush=True)
    if not wanted or "memory" in wanted:
        print(flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name("memory.py")], check=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        print(json.dumps(measure(sys.argv[2])))
    else:
        main(tuple(sys.argv[1:]))
