"""Runs the benchmarks: every module here that has `run(datasets, output)`, or the named ones."""

import argparse
import pkgutil
from importlib import import_module
from pathlib import Path

import benchmarks

NAMES = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name[0] != "_"]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
parser.add_argument("--datasets", type=Path, help="a folder of real answer sets")
parser.add_argument("--output", type=Path, default=Path("benchmarks/output"), help="where plots go")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(NAMES):
    parser.error(f"no benchmark is called {', '.join(sorted(unknown))}")
arguments.output.mkdir(parents=True, exist_ok=True)
for name in arguments.names or NAMES:
    print(f"\n## {name}\n", flush=True)
    import_module(f"benchmarks.{name}").run(arguments.datasets, arguments.output)
