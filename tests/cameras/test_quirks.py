"""Makers' quirks, on Aravis's fake camera with its description edited. test_isolated.py runs these."""

import re
import time
from contextlib import contextmanager

import pytest

from inspector.errors import InputError
from tests.cameras.gige import ADDRESS, gige_emulator, is_isolated
from tests.cameras.scene import Scene
from tests.cameras.sources import PATIENT, SHAPE, number_of, opened, shade

TABLE = {"kind": "aravis", "address": ADDRESS, "region": [0, 0, *SHAPE[::-1]]} | PATIENT


def renamed(old, new):
    return lambda text: re.sub(rf'(?<=[">]){old}(?=["<])', new, text)


def added(nodes):
    return lambda text: text.replace("</RegisterDescription>", f"{nodes}</RegisterDescription>")


def node(kind, name, value, more=""):
    return added(f'<{kind} Name="{name}">{more}<Value>{value}</Value></{kind}>')


def switch(name, on):
    """A Boolean that keeps its state in the description, so that each opening finds it as left over."""
    state = f'<Integer Name="{name}State"><Value>{on}</Value></Integer>'
    return added(f'{state}<Boolean Name="{name}"><pValue>{name}State</pValue></Boolean>')


def made_by(vendor):
    return lambda text: node("String", "DeviceVendorName", vendor)(
        renamed("DeviceVendorName", "Unused")(text)
    )


def dead(name):
    never = node("Integer", f"No{name}", 0)
    return lambda text: never(node("Float", name, 1, f"<pIsImplemented>No{name}</pIsImplemented>")(text))


@contextmanager
def edited_camera(folder, *edits):
    from inspector.cameras.aravis import Aravis

    text = Aravis.FakeCamera.new("plain").get_genicam_xml()[0]
    for edit in edits:
        text = edit(text)
    scene = Scene(folder)
    scene.description.write_text(text)
    scene.show(shade(4))
    with gige_emulator(scene):
        yield


def first_frame(camera, trigger):
    return camera.shoot(1) if trigger == "software" else next(camera.frames(until=time.monotonic() + 30))


if is_isolated():

    def test_aravis_opens_a_camera_that_has_only_a_burst_trigger(tmp_path):
        hikrobot = renamed("FrameStart", "FrameBurstStart"), node("Integer", "AcquisitionBurstFrameCount", 3)
        with edited_camera(tmp_path, *hikrobot):
            for trigger in "free", "software":
                with opened(TABLE | {"trigger": trigger, "frame_rate": 50}) as camera:
                    assert number_of(first_frame(camera, trigger).image) == 4
                    burst = camera._device.get("AcquisitionBurstFrameCount")
            assert burst == "1"

    def test_aravis_triggers_a_camera_that_has_no_trigger_selector(tmp_path):
        with edited_camera(tmp_path, renamed("TriggerSelector", "Unused")):
            with opened(TABLE) as camera:
                assert [camera._device.get(f"Trigger{n}") for n in ("Mode", "Source")] == ["On", "Software"]
            with opened(TABLE | {"trigger": "free"}) as camera:
                assert camera._device.get("TriggerMode") == "Off"

    @pytest.mark.parametrize("cap", ["AcquisitionFrameRateEnable", "AcquisitionFrameRateEnabled"])
    def test_aravis_turns_off_a_leftover_trigger_and_rate_limit(cap, tmp_path):
        leftover = {"TriggerSelector": "AcquisitionStart", "TriggerMode": "On"}
        with edited_camera(tmp_path, switch(cap, 1)):
            for trigger in "free", "software":
                with opened(TABLE | {"features": leftover}):
                    pass
                with opened(TABLE | {"trigger": trigger}) as camera:
                    camera._device.set("TriggerSelector", "AcquisitionStart")
                    assert camera._device.get("TriggerMode") == "Off"
                    assert camera._device.get(cap) == ("true" if trigger == "free" else "false")

    def test_aravis_keeps_the_trigger_edge_that_the_camera_has(tmp_path):
        def falling(text):
            entry = '<EnumEntry Name="FallingEdge"><Value>1</Value></EnumEntry>'
            return text.replace('<EnumEntry Name="RisingEdge"', f'{entry}<EnumEntry Name="RisingEdge"')

        wired = TABLE | {"trigger": "hardware", "trigger_line": "Line0"}
        with edited_camera(tmp_path, falling):
            with opened(wired | {"features": {"TriggerActivation": "FallingEdge"}}):
                pass
            with opened(wired) as camera:
                assert camera._device.get("TriggerActivation") == "FallingEdge"

    def test_aravis_sets_a_flir_cameras_rate_and_refuses_one_out_of_reach(tmp_path):
        free = TABLE | {"trigger": "free"}
        with edited_camera(
            tmp_path, made_by("Point Grey Research"), switch("AcquisitionFrameRateEnabled", 0)
        ):
            with opened(free | {"frame_rate": 40}) as camera:
                assert camera._device.get("AcquisitionFrameRateEnabled") == "true"
                assert float(camera._device.get("AcquisitionFrameRate")) == 40
            with pytest.raises(InputError, match="refuses frame_rate = 5000"):
                opened(free | {"frame_rate": 5000})

    @pytest.mark.parametrize(
        ("edits", "exposure", "gain"),
        [
            ([dead("ExposureTime"), dead("Gain")], "ExposureTimeAbs", "GainRaw"),
            ([renamed("GainRaw", "Unused"), node("Float", "GainAbs", 0)], "ExposureTimeAbs", "GainAbs"),
            ([node("Integer", "ExposureTime", 1), node("Float", "Gain", 0)], "ExposureTime", "Gain"),
            (
                [
                    made_by("Ricoh Company, Ltd."),
                    renamed("ExposureTimeAbs", "Unused"),
                    node("Integer", "ExposureTimeRaw", 1),
                ],
                "ExposureTimeRaw",
                "GainRaw",
            ),
        ],
        ids=["dead nodes", "GainAbs", "integer exposure", "raw exposure"],
    )
    def test_aravis_finds_the_live_exposure_and_gain(edits, exposure, gain, tmp_path):
        with edited_camera(tmp_path, *edits), opened(TABLE | {"exposure_us": 250, "gain": 3}) as camera:
            assert [float(camera._device.get(name)) for name in (exposure, gain)] == [250, 3]

    def test_aravis_refuses_an_exposure_that_no_live_node_takes(tmp_path):
        with (
            edited_camera(tmp_path, dead("ExposureTime"), renamed("ExposureTimeAbs", "Unused")),
            pytest.raises(InputError, match="no feature ExposureTime"),
        ):
            opened(TABLE | {"exposure_us": 250})
