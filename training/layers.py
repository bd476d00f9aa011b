"""The pieces that all the networks are built from."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Conv(nn.Module):
    """Convolution, batch normalisation and ReLU.

    The kernel is held as a matrix, which is what the Muon optimiser takes.
    """

    def __init__(
        self, inputs: int, outputs: int, stride: int = 1, size: int = 3, padding: int | None = None
    ) -> None:
        super().__init__()
        fan_in = size * size * inputs
        self.kernel = nn.Parameter(torch.randn(outputs, fan_in) / fan_in**0.5)
        self.norm = nn.BatchNorm2d(outputs, momentum=0.03)
        self.shape = (outputs, size, size, inputs)
        self.stride, self.padding = stride, size // 2 if padding is None else padding

    def forward(self, x: Tensor) -> Tensor:
        kernel = self.kernel.view(self.shape).permute(0, 3, 1, 2)
        return self.norm(functional.conv2d(x, kernel, None, self.stride, self.padding)).relu_()

    def folded(self, any_size: bool) -> nn.Module:
        """The same function as one plain convolution and a ReLU, for export."""
        outputs, size, _, inputs = self.shape
        plain = nn.Conv2d(inputs, outputs, size, self.stride, self.padding, bias=False)
        plain.weight.data = self.kernel.data.view(self.shape).permute(0, 3, 1, 2).contiguous()
        fused = nn.utils.fuse_conv_bn_eval(plain.eval(), self.norm.eval())
        return Packed(fused, any_size) if inputs == 1 else nn.Sequential(fused, nn.ReLU())


class Packed(nn.Module):
    """A strided convolution of a grey picture and its ReLU, with each block's pixels as channels.

    ONNX Runtime's fast int8 kernel needs at least four channels.
    """

    def __init__(self, grey: nn.Conv2d, any_size: bool) -> None:
        super().__init__()
        self.any_size = any_size
        self.block, self.padding = grey.stride[0], grey.padding[0]
        self.conv = nn.Conv2d(self.block**2, grey.out_channels, grey.kernel_size[0] // self.block)
        self.conv.weight.data = functional.pixel_unshuffle(grey.weight.data, self.block)
        self.conv.bias = grey.bias

    def forward(self, x: Tensor) -> Tensor:
        sides = x.shape[2:] if self.any_size else map(int, x.shape[2:])  # constants, when traced
        block, (height, width) = self.block, (side + 2 * self.padding for side in sides)
        rows = functional.pad(x, [self.padding] * 4).reshape(-1, block, width // block, block)
        blocks = rows.transpose(1, 2).reshape(-1, height // block, width // block, block**2)
        return self.conv(blocks.permute(0, 3, 1, 2)).relu()


class Head(nn.Conv2d):
    """The last, linear layer. It stays in float32: eight bits are too few for coordinates."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 1)
        self.weight.data *= 0.1

    def forward(self, input: Tensor) -> Tensor:
        with torch.autocast(input.device.type, enabled=False):
            return super().forward(input.float())


class Standardise(nn.Module):
    """Give each uint8 crop mean 0 and variance 1, so that exposure and contrast do not matter."""

    def forward(self, crops: Tensor) -> Tensor:
        side = int(crops.size(3))
        return functional.layer_norm(crops.float(), (side, side), eps=1).clamp(-4, 4)
