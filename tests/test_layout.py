import ast
from collections import defaultdict

from support import ROOT


def test_no_package_uses_anothers_private_attributes():
    defined, used = defaultdict(set), defaultdict(set)
    for file in (ROOT / "saddlebench").rglob("*.py"):
        package = file.relative_to(ROOT / "saddlebench").parts[0]
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.FunctionDef):
                defined[package].add(node.name)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                defined[package].add(node.id)
            elif isinstance(node, ast.Attribute) and node.attr.startswith("_") and not node.attr.endswith("_"):
                (defined if isinstance(node.ctx, ast.Store) else used)[package].add(node.attr)
    # Numba has a private method of this name too.
    ours = set().union(*defined.values()) - {"_reduce"}
    assert len(ours & set().union(*used.values())) > 100
    assert {package: names for package in used if (names := used[package] & ours - defined[package])} == {}
