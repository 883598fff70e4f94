"""A power spectrogram made of matrix products.

ONNX's STFT operator is slow and has no CUDA kernel. One Cooley-Tukey step instead splits the
transform into two small ones, each a matrix product along all the columns at once.
"""

import math

import torch
from torch import Tensor, nn


class Spectrum(nn.Module):
    """Waveforms [batch, samples] to power [batch, rows, columns]; `bins` names each row's bin.

    The window is a periodic Hann, without centring or padding, and power is divided by its energy.
    Rows are in no order, and cover at least the bins asked for.
    """

    window: Tensor
    first: Tensor
    second: Tensor

    def __init__(self, n_fft: int, hop: int, wanted: set[int]) -> None:
        super().__init__()
        self.n_fft, self.hop = n_fft, hop
        outer = max(n for n in range(1, math.isqrt(n_fft) + 1) if n_fft % n == 0)
        inner = n_fft // outer
        # Bin k belongs to family k % outer. A real signal has the same power in bins k and
        # n_fft - k, so half of the families are enough.
        families = [range(family, n_fft, outer) for family in range(outer // 2 + 1)]
        needed = wanted | {n_fft - k for k in wanted}
        size = max(1, *(len(needed.intersection(family)) for family in families))
        bins = torch.tensor([sorted(f, key=lambda k: k not in needed)[:size] for f in families])
        self.bins = torch.minimum(bins, n_fft - bins).flatten()

        def turns(k: Tensor, count: int, period: int) -> tuple[Tensor, Tensor]:
            angle = -2 * math.pi / period * (k[..., None] * torch.arange(count)).double()
            return angle.cos(), angle.sin()

        first = torch.stack(turns(torch.arange(len(families)), outer, outer), 1).flatten(0, 1)
        cos, sin = turns(bins, inner, n_fft)
        second = torch.cat([torch.cat([cos, -sin], 2), torch.cat([sin, cos], 2)], 1)
        window = torch.hann_window(n_fft, dtype=torch.float64)
        window = window[:, None] / window.norm()
        for name, value in {"window": window, "first": first, "second": second}.items():
            self.register_buffer(name, value.float(), persistent=False)

    def forward(self, waveform: Tensor) -> Tensor:
        batch = waveform.shape[0]
        families, outputs, inputs = (int(n) for n in self.second.shape)
        frames = self._frames(waveform) * self.window
        columns = frames.shape[2]
        partial = self.first @ frames.reshape(batch, self.first.shape[1], -1)
        parts = self.second @ partial.reshape(batch, families, inputs, columns)
        real, imaginary = torch.split(parts * parts, outputs // 2, 2)
        power: Tensor = (real + imaginary).reshape(batch, -1, columns)
        return power

    def _frames(self, waveform: Tensor) -> Tensor:
        """Overlapping frames as [batch, n_fft, columns], stacked from shifted hop-long pieces."""
        pieces = -(-self.n_fft // self.hop)
        columns = (waveform.shape[1] - self.n_fft) // self.hop + 1
        padded = nn.functional.pad(waveform, (0, self.hop))[:, : (columns + pieces - 1) * self.hop]
        hops = padded.reshape(waveform.shape[0], -1, self.hop).transpose(1, 2)
        shifted = [hops[:, : self.n_fft - i * self.hop, i : i + columns] for i in range(pieces)]
        return torch.cat(shifted, 1)
