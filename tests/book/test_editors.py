import socket
import urllib.request

import pytest

from tools import serve
from tools.editors import Editor, editors, plan
from tools.refresh import notebooks

PAGES = [path for path in notebooks() if editors(path)]


def test_work_is_saved_under_a_name_of_its_own():
    names = [editor["name"] for path in PAGES for editor in plan(path)["editors"]]
    assert len(names) == len(set(names)) > 86


@pytest.mark.parametrize("path", PAGES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_each_starter_has_its_names_and_its_place_in_the_download(path):
    planned = plan(path)
    sheet = [cell.source for cell in planned["notebook"].cells]
    for editor in planned["editors"]:
        if editor["kind"] == "exercise":
            defines = planned["contexts"][editor["context"]]["defines"]
            assert [name for name in editor["given"] if defines.get(name, []) is None] == []
            assert editor["starter"] in sheet


@pytest.mark.parametrize(("solution", "needed"), [("f = mlp", True), ("f = np.sum", False)])
def test_a_step_needs_jax_only_if_it_uses_it(solution, needed):
    above = ["import numpy as np\nimport jax.numpy as jnp", "def mlp(x):\n    return jnp.tanh(x)"]
    assert Editor("step", "Step 1", "f = ...", solution, above).needs_jax() == needed


def test_the_server_gives_scripts_their_type_and_lets_nothing_go_stale(tmp_path):
    (tmp_path / "a.js").write_text("1")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with serve.serving(tmp_path) as address, direct.open(f"{address}/a.js") as response:
        assert response.headers["Content-Type"] == "text/javascript"
        assert response.headers["Cache-Control"] == "no-cache"


def test_serve_says_what_is_wrong(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(serve, "SITE", tmp_path)
    with pytest.raises(SystemExit):
        serve.main([])
    assert "run `make html` first" in capsys.readouterr().err

    (tmp_path / "index.html").touch()
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SystemExit):
        serve.main([str(taken.getsockname()[1])])
    assert "make serve PORT=" in capsys.readouterr().err
