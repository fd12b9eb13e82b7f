"""A number passes once, also when the form in which the station keeps it changes."""

import pytest

from inspector.errors import InputError
from inspector.records.model_file import read_model, write_model
from inspector.vision.model import Model
from tests.line.rig import Line, good_cards
from tests.support import DEMO_MODEL


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_number_passes_once_whether_or_not_the_model_keeps_it_secret(tmp_path, order):
    models = [DEMO_MODEL, tmp_path / "pan.model"]
    write_model(Model.of(read_model(DEMO_MODEL).prints[0].model, "pan"), models[1])
    (card,) = good_cards(1)
    line = Line(tmp_path, [card, card], models[order[0]], camera={"trigger": "software"}, job=None)
    (tmp_path / "job.csv").write_text(card.expected)
    with line:
        assert line.trigger(expected=card.expected).passed
        line.ask("model", file=str(models[order[1]]))
        with pytest.raises(InputError, match="have passed: 1 with no job open"):
            line.ask("load_job", file="job.csv")
        assert line.trigger(expected=card.expected).reason == "duplicate"
