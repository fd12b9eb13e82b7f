"""RapidOCR on one thread, with the networks in its wheel, so that it downloads and sends nothing."""

import os
from importlib.resources import files

import numpy as np

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # onnxruntime reads this as it loads
from rapidocr import RapidOCR


def engine(whole_frame):
    """Without `whole_frame`, it has no text detector and does not turn lines over."""
    networks = {
        f"{step}.model_path": str(file)
        for file in (files("rapidocr") / "models").iterdir()
        for step in ("Det", "Cls", "Rec")
        if f"_{step.lower()}_" in file.name
    }
    return RapidOCR(
        params={
            **networks,
            "Global.use_det": whole_frame,
            "Global.use_cls": whole_frame,
            "Global.log_level": "error",
            # By default it enlarges a frame's short side to 736 pixels, which makes a tight crop huge.
            "Det.limit_type": "max",
            "Det.limit_side_len": 1280,
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
        }
    )


class WholeFrameOcr:
    """Passes a card if each field's value is somewhere in the text that it reads. It checks nothing else."""

    name = "RapidOCR, whole frame"

    def __init__(self):
        self.engine = engine(whole_frame=True)
        self.engine(np.zeros((64, 64), np.uint8))

    def passes(self, card):
        lines = ["".join(filter(str.isalnum, line)).upper() for line in self.engine(card.frame).txts or ()]
        return all(_is_in(value, lines) for value in card.expected.values())


def _is_in(value, lines):
    """Its rows or groups may be lines of their own, with other text around the first and lines between."""
    rests = {value}
    for line in lines:
        if any(line.startswith(rest) for rest in rests) or value in line:
            return True
        starts = {value[k:] for k in range(1, len(value)) if value[:k] in line}
        rests |= starts | {rest.removeprefix(line) for rest in rests}
    return False
