"""Imports run one way. Cargo refuses a cycle; these tests hold the rules that it cannot know."""

import ast
import json
import subprocess
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "python" / "fastlog"

# A crate may import those named, and whatever they may import.
MAY_IMPORT = {
    "classad": [],
    "base": ["classad"],
    "record": ["base"],
    "engine": ["record"],
    "format": ["record"],
    "testing": ["format"],
    "jobs": ["engine", "format"],
    "schedulers": ["jobs"],
    "input": ["engine", "format"],
    "query": ["input", "jobs"],
    "tracker": ["query"],
    "output": ["query"],
    "parquet": ["output"],
    "core": ["parquet", "schedulers", "tracker"],
    "dropins": ["core"],
    "bindings": ["dropins"],
}


def below(layer):
    return set(MAY_IMPORT[layer]).union(*map(below, MAY_IMPORT[layer]))


def layer_of(path):
    return Path(path).resolve().relative_to(ROOT.resolve() / "rust").parts[0]


def test_a_crate_imports_only_the_layers_below_it():
    command = ["cargo", "metadata", "--format-version=1", "--no-deps", "--offline"]
    packages = json.loads(subprocess.check_output(command, cwd=ROOT))["packages"]
    imports = {
        (layer_of(package["manifest_path"]), layer_of(dependency["path"]))
        for package in packages
        for dependency in package["dependencies"]
        if "path" in dependency and dependency["kind"] is None
    }
    assert ("core", "schedulers") in imports
    assert [(crate, used) for crate, used in imports if used not in below(crate)] == []


def module_name(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")


def imported_names(path):
    """What a module imports when it runs, in its functions too."""
    package = ".".join(path.relative_to(PACKAGE.parent).parts[:-1])
    pending = [ast.parse(path.read_text())]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.ImportFrom):
            parent = package.rsplit(".", node.level - 1)[0] if node.level else None
            source = ".".join(filter(None, [parent, node.module]))
            yield from ((source, f"{source}.{alias.name}") for alias in node.names)
        elif not (isinstance(node, ast.If) and "TYPE_CHECKING" in ast.dump(node.test)):
            pending += ast.iter_child_nodes(node)


def test_python_has_no_import_cycle():
    paths = {module_name(path): path for path in PACKAGE.rglob("*.py")}
    imports = {
        module: {name if name in paths else source for source, name in imported_names(path)} & set(paths)
        for module, path in paths.items()
    }
    # The package's own module is imported only for `_core` and the version.
    order = list(
        TopologicalSorter({module: used - {"fastlog"} for module, used in imports.items()}).static_order()
    )
    assert order.index("fastlog._plan") < order.index("fastlog.scanning")
