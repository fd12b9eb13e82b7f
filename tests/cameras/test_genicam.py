import sys
import time

import numpy as np
import pytest

from inspector.cameras.camera import CameraError
from inspector.cameras.sources import check_source
from inspector.errors import InputError
from inspector.records.images import to_grey8
from tests.cameras.sources import SHAPE, live, opened, settings, with_aravis

KINDS = with_aravis("basler")
FORMATS = {
    "basler": [
        "Mono10",
        "Mono12",
        "Mono16",
        "RGB8Packed",
        "BGR8Packed",
        "BGRA8Packed",
        "BayerGR8",
        "BayerBG12",
    ],
    "aravis": ["Mono16", "RGB8", "BayerRG8"],
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_pixel_format_gives_the_same_grey(kind, tmp_path):
    ramp = np.add.outer(np.arange(SHAPE[0]), 2 * np.arange(SHAPE[1])).astype(np.uint8)
    with live(kind, tmp_path) as (table, show):
        show(ramp)
        for name in FORMATS[kind]:
            with opened(table | {"pixel_format": name}) as camera:
                error = to_grey8(camera.shoot(1).image).astype(int) - ramp
            assert np.abs(error[1:-1, 1:-1]).max() <= 1, name


@pytest.mark.parametrize("kind", KINDS)
def test_the_config_reaches_the_camera(kind, tmp_path):
    line, exposure, gain = (
        ("Line0", "ExposureTimeAbs", "GainRaw") if kind == "aravis" else ("Line2", "ExposureTime", "Gain")
    )
    wanted = {
        "exposure_us": 250,
        "gain": 3,
        "region": [8, 4, 32, 16],
        "trigger": "hardware",
        "trigger_line": line,
    }
    with live(kind, tmp_path) as (table, _), opened(table | wanted) as camera:
        get = camera._device.get
        numbers = [float(get(name)) for name in (exposure, gain, "OffsetX", "OffsetY", "Width", "Height")]
        assert numbers == pytest.approx([250, 3, 8, 4, 32, 16], rel=0.02)
        assert (get("TriggerMode"), get("TriggerSource")) == ("On", line)


@pytest.mark.parametrize("kind", KINDS)
def test_a_setting_that_the_camera_cannot_take_is_named(kind, tmp_path):
    with live(kind, tmp_path) as (table, _):
        for wrong, message in [
            ({"region": [0, 0, 99999, 10]}, "refuses Width = 99999"),
            ({"pixel_format": "Mono9"}, "refuses PixelFormat = Mono9"),
            ({"trigger": "hardware", "trigger_line": "Line9"}, "refuses TriggerSource = Line9"),
            ({"features": {"Sparkle": 1}}, "no feature Sparkle"),
            ({"features": {"Width": "wide"}}, "refuses Width = wide"),
        ]:
            with pytest.raises(InputError, match=message):
                opened(table | wrong)


def test_a_wrong_serial_number_lists_the_right_ones(tmp_path):
    with live("basler", tmp_path) as (table, _), pytest.raises(CameraError, match="one of 0815-0000"):
        opened(table | {"serial": "1"})


@pytest.mark.parametrize(
    ("table", "library"), [({"kind": "basler"}, "pypylon"), ({"kind": "aravis", "address": "x"}, "gi")]
)
def test_a_missing_extra_gives_an_install_hint(table, library, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delitem(sys.modules, f"inspector.cameras.{table['kind']}", raising=False)
    with pytest.raises(InputError, match=rf"pip install 'ic-card-inspector\[{table['kind']}\]'"):
        check_source(settings(**table))


def test_a_frame_that_waited_in_the_driver_is_not_taken_for_new(tmp_path):
    wired = {"trigger": "hardware"}
    with live("basler", tmp_path) as (table, _), opened(table | wired) as camera:
        camera._device.set("TriggerSource", "Software")
        camera._device.start()
        camera._device.fire()
        time.sleep(0.3)
        assert time.monotonic() - next(camera.frames(until=time.monotonic() + 30)).taken >= 0.3


@pytest.mark.parametrize("kind", KINDS)
def test_exposure_and_gain_change_between_two_cards(kind, tmp_path):
    names = ("ExposureTimeAbs", "GainRaw") if kind == "aravis" else ("ExposureTime", "Gain")
    with live(kind, tmp_path) as (table, _), opened(table) as camera:
        frames = [camera.shoot(1)]
        camera.adjust(exposure_us=400, gain=2)
        with pytest.raises(InputError, match="refuses Gain"):
            camera.adjust(gain=9999)
        frames.append(camera.shoot(2))
        assert [float(camera._device.get(name)) for name in names] == pytest.approx([400, 2], rel=0.02)
    assert [frame.fault for frame in frames] == ["", ""]
