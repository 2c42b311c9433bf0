import subprocess
import sys

import rlnotes as rl
from tests.blocked import run_with_numpy_alone

HEAVY = {"matplotlib", "IPython", "ipywidgets", "PIL", "jax"}


def test_importing_and_listing_load_no_display_library():
    code = f"""import sys
from rlnotes import *
show_source(dyna_q), Slider([1, 2]), plot.BLUE, dir(plot)
print(sorted({HEAVY} & set(sys.modules)))"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == "[]"


def test_without_them_only_drawing_fails():
    printed = run_with_numpy_alone("""
        import inspect, pydoc
        import rlnotes as rl
        from rlnotes import *

        for module in rl, rl.plot:
            inspect.getmembers(module), pydoc.render_doc(module)
        for draw in [
            plot.use_style,
            lambda: plot.curves(None, {"runs": [[1], [2]]}),
            lambda: plot.grid(envs.corner_grid()),
            lambda: show(None),
            lambda: explore(str, object=[1, 2]),
        ]:
            try:
                draw()
            except ModuleNotFoundError as error:
                print(error.name)
        show_source(q_learning)
    """)
    assert printed.split()[:5] == ["matplotlib"] * 4 + ["ipywidgets"]
    assert "def q_learning_loop(" in printed


def test_the_colour_map_is_made_on_demand():
    assert "SHADES" in dir(rl.plot) and not hasattr(rl.plot, "TINTS")
    assert rl.plot.SHADES(0.0) == (1, 1, 1, 1) and rl.plot.SHADES is rl.plot.SHADES
