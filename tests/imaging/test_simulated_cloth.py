"""The simulated loom's patterned styles, and the defects that only they can have."""

import numpy as np
import pytest

from edge_inspector.simulation.cloth import Cloth
from edge_inspector.simulation.defects import plant
from edge_inspector.simulation.weave import Weave


@pytest.mark.parametrize(("style", "repeat_px"), [("tartan", 400), ("print", 720)])
def test_a_pattern_repeats_along_the_roll_from_strip_to_strip(style, repeat_px):
    view = Cloth(Weave(style, 512, 0.125, 3, colour=True)).view(-300, 2 * repeat_px, 0, 512).astype(float)
    first, second = view.reshape(2, repeat_px // 8, 8, 64, 8, 3).mean(axis=(2, 4))
    assert first.std(axis=0).mean() > 10 and np.abs(first - second).mean() < 5


@pytest.mark.parametrize("style", ["twill", "tartan", "stripe"])
@pytest.mark.parametrize("kind", ["wrong_end", "wrong_pick", "lost_stripe"])
def test_wrong_yarn_shows_where_its_truth_says(style, kind):
    weave = Weave(style, 1024, 0.125, 1, colour=True)
    across_mm, width_mm = (weave.stripes_mm() or [(60, 4)])[0]
    size = {"width_mm": width_mm} if kind == "lost_stripe" else {}
    cloth = Cloth(weave, [plant(kind, 64, across_mm, **size)])
    change = np.abs(cloth.view(0, 1024, 0, 1024).astype(int) - Cloth(weave).view(0, 1024, 0, 1024)).max(axis=2)
    truth = cloth.truth(0, 1024, 0, 1024) > 0
    if (style, kind) == ("twill", "lost_stripe"):
        assert not change.any()
    else:
        assert change[truth].mean() > 15 and change[~truth].sum() < 0.4 * change[truth].sum()
