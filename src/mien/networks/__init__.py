"""The three bundled networks, and how one is run."""

import os
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

# ONNX Runtime reads this as it loads; its official builds otherwise send telemetry.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

# For a program that had imported ONNX Runtime before mien.
onnxruntime.disable_telemetry_events()

FOLDER = Path(__file__).parent
NAMES = ("detector", "landmarks", "expression")


class Network:
    """One ONNX file. Any number of threads may call it at once."""

    def __init__(self, model: bytes) -> None:
        options = onnxruntime.SessionOptions()
        # The networks are too small to share out; mien runs several side by side instead.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # A memory plan would be kept for every size of picture ever seen.
        options.enable_mem_pattern = False
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self._first_output = [self._session.get_outputs()[0].name]

    def __call__(self, pictures: NDArray[np.uint8]) -> NDArray[np.float32]:
        """The first output, for grey pictures of shape (count, height, width)."""
        outputs = self._session.run(self._first_output, {"pixels": pictures[:, None]})
        return np.asarray(outputs[0])


def model_bytes(name: str) -> bytes:
    return (FOLDER / f"{name}.onnx").read_bytes()


@cache
def bundled(name: str) -> Network:
    return Network(model_bytes(name))
