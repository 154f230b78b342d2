"""Write docs/api.md from the package's signatures and docstrings."""

import importlib
import inspect
import re
from pathlib import Path
from typing import Any

PUBLIC = {
    "jaxfd": "knn cwt run_study write_report InputError",
    "jaxfd.serving": "",
    "jaxfd.data": "",
    "jaxfd.study": "",
    "jaxfd.samplers": "",
    "jaxfd.samplers.targets": "balance multiply at_least",
    "jaxfd.sklearn": "",
    "jaxfd.kde": "",
    "jaxfd.features": "",
    "jaxfd.models": "",
    "jaxfd.training.learners": "TrainingSet Schedule",
    "jaxfd.training.network": "Network train",
    "jaxfd.metrics": "",
}


def page() -> str:
    parts = ["# API reference\n\nBuilt from the docstrings by `python docs/build_api.py`."]
    seen: list[Any] = []
    for path, listed in PUBLIC.items():
        module = importlib.import_module(path)
        parts.append(f"## {path}\n\n{inspect.getdoc(module).splitlines()[0]}")
        own = [n for n, v in vars(module).items() if getattr(v, "__module__", "") == path]
        for name in listed.split() or getattr(module, "__all__", own):
            thing = getattr(module, name)
            if callable(thing) and not name.startswith("_") and thing not in seen:
                seen.append(thing)
                parts.append(f"### {name}\n\n```text\n{_entry(name, thing)}\n```")
    return "\n\n".join(parts) + "\n"


def _entry(name: str, thing: Any) -> str:
    lines = [f"{name}{_signature(thing)}", _text(thing)]
    for method, member in vars(thing).items() if inspect.isclass(thing) else ():
        if inspect.isfunction(member) and member.__doc__ and not method.startswith("_"):
            lines.append(f".{method}{_signature(member)}\n{_text(member)}")
    return "\n\n".join(line for line in lines if line).rstrip()


def _text(thing: Any) -> str:
    text = inspect.cleandoc(thing.__doc__ or "")
    return "" if re.match(rf"{thing.__name__}\(", text) else text  # generated, not written


def _signature(thing: Any) -> str:
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return ""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(thing).parameters.values()
        if parameter.name not in ("self", "parent")
        and (parameter.name, parameter.default) != ("name", None)
    ]
    return re.sub(r"<function (\S+) at \w+>", r"\1", str(inspect.Signature(parameters)))


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(page())
