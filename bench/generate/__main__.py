"""Write generated files into a folder. Files that are already there are kept."""

import argparse
from pathlib import Path

from . import FILES, GB, DataSet, parse_size

parser = argparse.ArgumentParser(prog="python -m bench.generate", description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(FILES)}")
parser.add_argument("--size", type=parse_size, default=GB, help="of the largest files (default: 1G)")
parser.add_argument("--seed", type=int, default=1)
args = parser.parse_args()
if unknown := set(args.names) - set(FILES):
    parser.error(f"no such file: {', '.join(sorted(unknown))}")

data = DataSet(args.folder, args.size, args.seed)
for name in args.names or FILES:
    data.path(name)
