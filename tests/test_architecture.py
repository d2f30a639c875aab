import ast
import inspect

from conftest import ROOT

import pipeline

# A part may import only the parts before it; anything unlisted is a command.
PARTS = [
    *(
        "version",
        "errors",
        "limits",
        "text",
        "toml_files",
        "parallel",
        "rsa",
        "trials",
        "drawing",
        "games",
    ),
    *("resampling", "fitting"),
    *(
        "speakers",
        "words",
        "models",
        "scoring",
        "experiments",
        "reporting",
        "cli",
        "corpus_cli",
        "model_cli",
        "text_cli",
    ),
]


def rank(part):
    return PARTS.index(part) if part in PARTS else len(PARTS)


def test_imports_point_one_way():
    files = list((ROOT / "pipeline").rglob("*.py"))
    assert len(files) > 50
    for path in files:
        part = path.relative_to(ROOT / "pipeline").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("pipeline"):
                for name in node.names:
                    imported = f"{node.module}.{name.name}".split(".")[1]
                    assert rank(imported) <= rank(part), f"{path} imports {imported}"


def test_a_notebook_can_show_the_signature_of_each_public_method():
    owners = [getattr(pipeline, name) for name in pipeline.__all__]
    signatures = {
        method.__qualname__: inspect.signature(method)
        for owner in filter(inspect.isclass, owners)
        for _, method in inspect.getmembers(owner, inspect.isfunction)
    }
    assert "kind" in signatures["TextGame.plot_beliefs"].parameters
