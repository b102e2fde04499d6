import re
import sys

from systems import HERE, run


def test_the_example_agrees_with_the_series_and_draws(tmp_path):
    example = HERE.parents[1] / "examples/boundary_elements.py"
    done = run([sys.executable, example, "--elements", "300", "--pixels", "40"], cwd=tmp_path)
    assert float(re.search(r"within (\S+)% of the series", done.stdout)[1]) < 1
    assert (tmp_path / "scattering.png").read_bytes().startswith(b"\x89PNG")
