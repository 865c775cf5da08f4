"""`saddlebench new`: a plugin package that works as it is."""

import re
from collections.abc import Sequence
from pathlib import Path
from string import Template

from .._base.errors import InputError
from .messages import load_registry, say

TEMPLATES = Path(__file__).with_name("templates")


def write_package(plugins: Sequence[Path], kind: str, name: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise InputError(f"'{name}' cannot name a package. Use letters, digits and hyphens, as in my-{kind}.")
    if name in load_registry(plugins).names("problem", "method", "study"):
        raise InputError(f"The name '{name}' is taken by an installed plugin. Choose another.")
    folder, words = Path(name), re.split("[-_]", name.lower())
    if folder.exists():
        raise InputError(f"{folder} exists already, and is left as it is. Choose another name, or remove it.")
    module = "_".join([*words, "plugin"])
    beside = f"-m saa -m {name}" if kind == "method" else f"-p {name}"
    fields = {"name": name, "kind": kind, "module": module, "beside": beside}
    fields["Class"] = "".join(map(str.title, words)) + kind.title()
    files = {
        "pyproject.toml": "pyproject",
        "README.md": "readme",
        f"src/{module}/__init__.py": kind,
        f"tests/test_{module}.py": "test",
    }
    try:
        for path, template in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            text = Template((TEMPLATES / f"{template}.txt").read_text(encoding="utf-8")).substitute(fields)
            (folder / path).write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {error.filename}: {error.strerror}.") from None
    say(f"Wrote {folder}/. Your {kind} is in {folder}/src/{module}/__init__.py. Next:")
    for command in (f"pip install -e ./{name}", f"saddlebench check {name}", f"saddlebench run {beside}"):
        say(f"  {command}")
