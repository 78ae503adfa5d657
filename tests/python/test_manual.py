"""The manual's examples, the help and the stubs."""

import ast
import doctest
import pydoc
import subprocess
import sys

from support import ROOT

import sumac
from sumac import _core


def test_the_examples_print_what_the_manual_says(tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(ROOT / "data")
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/python.md").read_text().replace("```", "\n")
    failed, tried = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(page, {}, "python.md", None, 0))
    assert failed == 0 < tried


def test_help_shows_keywords_and_no_flags():
    assert "depth_scale=UNITS" in pydoc.render_doc(sumac.normals)
    for name in sumac.__all__:
        assert "--" not in getattr(sumac, name).__doc__.replace("'query --rects'", ""), name


def test_the_stub_is_up_to_date():
    made = subprocess.run([sys.executable, ROOT / "scripts/make-stub.py"], capture_output=True, text=True, check=True)
    assert made.stdout == (ROOT / "python/sumac/__init__.pyi").read_text()


def test_the_cores_stub_has_its_names():
    def declared(body):
        return {getattr(node, "name", None) or getattr(getattr(node, "target", None), "id", "_") for node in body}

    def public(names):
        return {name for name in names if not name.startswith("_")}

    stub = ast.parse((ROOT / "python/sumac/_core.pyi").read_text()).body
    assert public(declared(stub)) == public(dir(_core))
    for node in stub:
        if isinstance(node, ast.ClassDef):
            assert public(declared(node.body)) == public(dir(getattr(_core, node.name)))


def test_the_stub_matches_the_module(tmp_path):
    (tmp_path / "private.txt").write_text(r"sumac\._[a-z].*")
    (tmp_path / "mypy.ini").write_text("[mypy]\nignore_missing_imports = True\n[mypy-dask.*]\nfollow_imports = skip\n")
    check = [sys.executable, "-m", "mypy.stubtest", "sumac", "--mypy-config-file", "mypy.ini", "--allowlist=private.txt"]
    done = subprocess.run(check, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
