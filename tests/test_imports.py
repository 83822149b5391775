import ast
from graphlib import TopologicalSorter

from tests.support.packages import SOURCE_FOLDERS


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{it.name}" for it in node.names))


def test_no_modules_import_each_other_even_inside_a_function():
    imports = {
        ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__"): {*imported_by(path)}
        for package in SOURCE_FOLDERS
        for path in package.rglob("*.py")
    }
    assert "deskhand_runner.runs.context" in imports["deskhand_runner.agent.loop"]
    TopologicalSorter(imports).prepare()  # Raises, and names the cycle.
