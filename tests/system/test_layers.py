"""Each layer of the Python source uses only those before it, and keeps to its own attributes."""

import ast
import graphlib
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "src" / "instar"
LAYERS = [
    "_core",
    "_base",
    "_ops",
    "schedules",
    "_files",
    "_data",
    "_training",
    "_nearest",
    "_codebook",
    "metrics",
    "neurons",
    "_models",
    "plot",
    "reference",
    "__init__",
    "selfcheck",
]
NAMED_TUPLE_METHODS = {"_asdict", "_fields", "_make", "_replace"}


def name_of(path):
    return ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__")


TREES = {name_of(path): ast.parse(path.read_text("utf-8")) for path in SOURCE.rglob("*.py")}
del TREES["_kernels"]


def imports_of(module):
    """Wherever they stand: in functions and under TYPE_CHECKING too."""
    for node in ast.walk(TREES[module]):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        for name in names:
            package, _, name = name.partition(".")
            while package == "instar" and name and name not in {*TREES, "_core"}:
                name = name.rpartition(".")[0]
            if package == "instar":
                yield name or "__init__"


def layer_of(module):
    return LAYERS.index(module.partition(".")[0])


def test_imports_run_down_the_layers():
    upward = [
        (module, used)
        for module in TREES
        for used in imports_of(module)
        if layer_of(used) > layer_of(module)
    ]
    assert upward == []


def test_imports_have_no_circles():
    order = graphlib.TopologicalSorter({module: set(imports_of(module)) for module in TREES})
    assert set(order.static_order()) >= set(TREES)


def test_the_reference_needs_no_compiled_code():
    used = {used for m in TREES if m.startswith("reference") for used in imports_of(m)}
    assert {name for name in used if not name.startswith("reference")} == {"_base.types"}


def test_only_ops_call_kernels():
    callers = {
        module
        for module, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Name) and node.id == "core"
    }
    assert {module for module in callers if not module.startswith("_ops.")} == {"_base.runtime"}


@pytest.mark.parametrize("module", sorted(TREES))
def test_no_module_reads_the_private_names_of_another(module):
    nodes = list(ast.walk(TREES[module]))
    own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    own |= {n.target.id for n in nodes if isinstance(n, ast.AnnAssign) and hasattr(n.target, "id")}
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    own |= {
        node.attr for node in attributes if ast.unparse(node.value) in ("self", "cls", "super()")
    }
    names = {node.attr for node in attributes}
    names |= {a.name for n in nodes if isinstance(n, ast.ImportFrom) for a in n.names}
    private = {name for name in names if name.startswith("_") and not name.endswith("__")}
    assert private - own - NAMED_TUPLE_METHODS - {"_core"} == set()
