from unittest.mock import MagicMock, Mock

from inspector.console.model_routes import model_routes
from inspector.line.models import kept_model


def test_a_training_is_compared_with_the_live_model_though_the_heartbeat_lapses(tmp_path):
    feed = Mock(status=None, ask=Mock(return_value={"model": "live"}))
    scans, training = Mock(all=lambda: {"a.png": Mock()}), MagicMock()
    [train] = (
        route
        for route in model_routes(feed, Mock(), scans, training, tmp_path).routes
        if route.name == "train"
    )
    train.endpoint(Mock(state=Mock(by="ada")))
    training.start.assert_called_once_with(kept_model(tmp_path, "live"), None)
