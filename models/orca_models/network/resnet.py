"""The residual network. Its parameters have the names that ORCA-SPOT's checkpoints use."""

import math

from torch import Tensor, nn

from orca_models.recipe import ResNetSettings

BLOCKS = {
    18: (2, 2, 2, 2),
    34: (3, 4, 6, 3),
    50: (3, 4, 6, 3),
    101: (3, 4, 23, 3),
    152: (3, 8, 36, 3),
}
Stride = tuple[int, int]


class ResidualBlock(nn.Module):
    """Two 3 x 3 convolutions, or a bottleneck of three, beside a shortcut."""

    def __init__(self, inputs: int, width: int, stride: Stride, bottleneck: bool) -> None:
        super().__init__()
        self.outputs = width * 4 if bottleneck else width
        self.count = 3 if bottleneck else 2
        if bottleneck:
            convolutions = [(inputs, width, 1, (1, 1)), (width, width, 3, stride)]
            convolutions.append((width, self.outputs, 1, (1, 1)))
        else:
            convolutions = [(inputs, width, 3, stride), (width, width, 3, (1, 1))]
        for number, shape in enumerate(convolutions, 1):
            self.add_module(f"conv{number}", _convolution(*shape))
            self.add_module(f"bn{number}", nn.BatchNorm2d(shape[1]))
        self.shortcut = nn.Sequential()
        if stride != (1, 1) or inputs != self.outputs:
            self.shortcut.append(_convolution(inputs, self.outputs, 1, stride))
            self.shortcut.append(nn.BatchNorm2d(self.outputs))

    def forward(self, x: Tensor) -> Tensor:
        y = x
        for number in range(1, self.count + 1):
            y = getattr(self, f"bn{number}")(getattr(self, f"conv{number}")(y))
            y = y.add_(self.shortcut(x)).relu_() if number == self.count else y.relu_()
        return y


class ResNet(nn.Module):
    """[batch, channels, time, bands] to `outputs` feature maps, smaller by the two strides."""

    layer4: nn.Sequential

    def __init__(self, channels: int, settings: ResNetSettings) -> None:
        super().__init__()
        self.outputs = settings.widths[0]
        self.conv1 = _convolution(channels, self.outputs, settings.stem_kernel, (2, 2))
        self.bn1 = nn.BatchNorm2d(self.outputs)
        self.relu = nn.ReLU(inplace=True)
        self.pool = nn.MaxPool2d(3, 2, 1) if settings.max_pool else nn.Identity()
        strides = zip(settings.time_strides, settings.band_strides, strict=True)
        stages = zip(settings.widths, BLOCKS[settings.depth], strides, strict=True)
        for number, (width, blocks, stride) in enumerate(stages, 1):
            stage = nn.Sequential()
            for i in range(blocks):
                block = ResidualBlock(
                    self.outputs, width, (1, 1) if i else stride, settings.depth >= 50
                )
                stage.append(block)
                self.outputs = block.outputs
            self.add_module(f"layer{number}", stage)
        stem_stride = 4 if settings.max_pool else 2
        self.time_stride = stem_stride * math.prod(settings.time_strides)
        self.band_stride = stem_stride * math.prod(settings.band_strides)

    def forward(self, x: Tensor) -> Tensor:
        maps: Tensor = self.layer4(self.before_last_stage(x))
        return maps

    def before_last_stage(self, x: Tensor) -> Tensor:
        for layer in list(self.children())[:-1]:
            x = layer(x)
        return x

    @property
    def reach(self) -> int:
        """How many columns on each side of its own one output depends on."""
        reach, stride = 0, 1
        for name, layer in self.named_modules():
            if isinstance(layer, nn.Conv2d) and "shortcut" not in name:
                reach += stride * (layer.kernel_size[0] // 2)
                stride *= layer.stride[0]
            elif isinstance(layer, nn.MaxPool2d):
                reach, stride = reach + stride, 2 * stride
        return reach


def _convolution(inputs: int, outputs: int, kernel: int, stride: Stride) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
