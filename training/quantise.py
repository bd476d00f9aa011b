"""Turn a trained network into an int8 ONNX file."""

import copy
import os
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn

from training.layers import Conv


def _fold(module: nn.Module, any_size: bool) -> None:
    for name, child in module.named_children():
        if isinstance(child, Conv):
            setattr(module, name, child.folded(any_size))
        else:
            _fold(child, any_size)


def _take_bytes(path: Path) -> None:
    """Drop the steps that scale the pixels to 0..1 only to quantise them back to the same bytes."""
    model = onnx.load(path)
    graph, renamed = model.graph, {}
    cast = next(node for node in graph.node if "pixels" in node.input)
    divide = next(node for node in graph.node if cast.output[0] in node.input)
    quantised = next(node for node in graph.node if node.op_type == "QuantizeLinear")
    scale = next(values for values in graph.initializer if values.name == quantised.input[1])
    assert np.isclose(onnx.numpy_helper.to_array(scale), 1 / 255)
    for node in cast, divide, quantised:
        renamed[node.output[0]] = renamed.get(node.input[0], node.input[0])
        graph.node.remove(node)
    for node in graph.node:
        node.input[:] = [renamed.get(name, name) for name in node.input]
    used = {name for node in graph.node for name in node.input}
    for values in [values for values in graph.initializer if values.name not in used]:
        graph.initializer.remove(values)  # or ONNX Runtime warns of it
    del graph.value_info[:]
    onnx.save(model, path)


def quantise(
    network: nn.Module,
    batches: list[np.ndarray],
    target: Path,
    outputs: tuple[str, ...],
    any_size: bool = False,
) -> None:
    """Write `target`, with activation ranges from `batches` of uint8 (count, 1, height, width)."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reads this as it loads
    from onnxruntime import quantization

    if any_size:  # every image gets a white pixel, so that its bytes need no scaling
        batches = [batch.copy() for batch in batches]
        for batch in batches:
            batch[..., 0, 0] = 255

    class Calibration(quantization.CalibrationDataReader):
        feeds = ({"pixels": part} for batch in batches for part in np.array_split(batch, 6))

        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(self.feeds, None)

    network = copy.deepcopy(network).cpu().eval()
    _fold(network, any_size)
    free = {0: "count", 2: "height", 3: "width"} if any_size else {0: "count"}
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        plain, prepared = Path(folder, "plain.onnx"), Path(folder, "prepared.onnx")
        torch.onnx.export(
            network,
            (torch.from_numpy(batches[0]),),
            plain,
            input_names=["pixels"],
            output_names=list(outputs),
            dynamic_axes={"pixels": free},
            opset_version=17,
            dynamo=False,
        )
        quantization.quant_pre_process(plain, prepared, skip_symbolic_shape=True)
        nodes = onnx.load(prepared).graph.node
        convolutions = [i for i, node in enumerate(nodes) if node.op_type == "Conv"]
        body = nodes[convolutions[0] : convolutions[-1]]
        quantization.quantize_static(
            prepared,
            target,
            Calibration(),
            quant_format=quantization.QuantFormat.QOperator,
            nodes_to_quantize=[node.name for node in body if "head" not in node.name],
            op_types_to_quantize=["Conv", "Relu", "Add", "Resize"],
            per_channel=True,
            # Seven-bit weights cannot saturate the 16-bit sums of x86 CPUs without VNNI.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            # The mean of the batches' ranges, so that one outlier does not waste the 256 levels.
            extra_options={"CalibMovingAverage": True},
        )
    if any_size:
        _take_bytes(target)
    print(f"{target.name}: {target.stat().st_size:,} bytes")
