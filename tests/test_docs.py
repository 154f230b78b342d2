import re
import runpy
import shlex
from pathlib import Path

import click
import pytest

from jaxfd.cli import jaxfd

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = tmp_path / "examples.py"
    script.write_text("\n".join(examples(page)))
    runpy.run_path(str(script))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_parse(page):
    text = page.read_text().replace("\\\n", " ")
    blocks = "".join(re.findall(r"^```(?:sh|console)\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
    for line in re.findall(r"(?:^| )jaxfd (\w.*)", blocks, re.MULTILINE):
        name, *arguments = shlex.split(re.split(r" [|<>] ", line)[0], comments=True)
        command = jaxfd.commands[name]
        # The parser alone: it refuses unknown options, and needs none of the files to exist.
        command.make_parser(click.Context(command)).parse_args(arguments)


def test_the_api_reference_is_current():
    built = runpy.run_path(str(ROOT / "docs" / "build_api.py"))["page"]()
    assert built == (ROOT / "docs" / "api.md").read_text(), "run python docs/build_api.py"
