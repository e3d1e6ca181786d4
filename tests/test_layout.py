"""The package's shape: which folder may import which."""

import ast
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "srclib"
SHARED = {"_types", "_files", "_parameters", "_validation", "_labels", "_statistics", "_workers"}
# Each part may import itself, the shared modules, and the parts that it names.
MAY_IMPORT = {name: set() for name in SHARED} | {
    "geometry": set(),
    "loop": {"geometry"},
    "methods": {"geometry", "loop"},
    "model_selection": {"loop"},
    "tables": set(),
    "labelling": {"geometry", "loop", "methods", "model_selection", "tables"},
    "datasets": set(),
    "experiments": {"geometry", "loop", "methods", "model_selection", "tables", "datasets"},
    "report": {"loop", "methods", "datasets", "experiments"},
    "command": {"tables", "labelling"},
}


def imported_names(source):
    """The names that some code imports from srclib, also inside functions and for types alone."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "Import by the full name."
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return {name for name in names if name.startswith("srclib.")}


def imported_parts(source):
    return {name.split(".")[1] for name in imported_names(source)}


def import_order(sources):
    """The modules, each after all that it imports. A circle raises ``CycleError``."""
    needs = {}
    for module, text in sources.items():
        names = imported_names(text)
        needs[module] = {name if name in sources else name.rpartition(".")[0] for name in names}
    return list(TopologicalSorter(needs).static_order())


@pytest.mark.parametrize(
    "path",
    sorted(set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}),
    ids=lambda path: path.relative_to(PACKAGE).as_posix(),
)
def test_imports_run_one_way(path):
    part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
    assert imported_parts(path.read_text("utf-8")) <= MAY_IMPORT[part] | SHARED | {part}


def test_a_hidden_import_is_seen():
    source = "def f():\n    from srclib import report\n    import srclib.loop.state"
    assert imported_parts(source) == {"report", "loop"}


def test_no_modules_import_each_other_in_a_circle():
    sources = {}
    for path in PACKAGE.rglob("*.py"):
        module = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
        sources[module.removesuffix(".__init__")] = path.read_text("utf-8")
    order = import_order(sources)
    assert order.index("srclib.loop.learner") < order.index("srclib.loop.state")


def test_a_circle_through_a_type_is_seen():
    sources = {"srclib.a": "import srclib.b", "srclib.b": "if TYPES:\n    from srclib.a import A"}
    with pytest.raises(CycleError):
        import_order(sources)
