"""The five networks that KAMS is compared against (its Tables 7 and 8).

The paper gives only their families and sizes. Each is the textbook form of its family, within 10%
of the published size for six classes. None has batch statistics: He initialisation, and residual
branches that start small, keep them trainable.
"""

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxfd.models import phases
from jaxfd.models.layers import Conv, Dense, Depthwise, as_phases, weight_and_bias
from jaxfd.models.phases import Signal, max_pool, mean, relu

Input = Float[Array, "channel length"]
Logits = Float[Array, " classes"]

_BRANCH_GAIN = 0.1


class CNN1D(nn.Module):
    """1D-CNN: three convolutions with pooling, then a dense layer over every position."""

    classes: int

    @nn.compact
    def __call__(self, x: Input, train: bool = False) -> Logits:
        signal = as_phases(self, x, 8)
        for block, (width, size) in enumerate([(16, 7), (32, 5), (16, 3)], 1):
            signal = _noted(self, block, Conv(width, size).pooled(signal)[0])
        return Dense(self.classes, name="output")(signal[0].ravel())


class CNN1DG(nn.Module):
    """1D-CNN-G: three convolutions with pooling between them, then global average pooling."""

    classes: int

    @nn.compact
    def __call__(self, x: Input, train: bool = False) -> Logits:
        signal = _stem(self, x)
        signal = _noted(self, 2, Conv(64, 5).pooled(signal)[0])
        return _head(self, _noted(self, 3, _relu(Conv(112, 3)(signal))))


class ResNet1D(nn.Module):
    """1D-ResNet: a stem and two basic residual blocks (He et al., 2016)."""

    classes: int

    @nn.compact
    def __call__(self, x: Input, train: bool = False) -> Logits:
        signal = _noted(self, 2, max_pool(self._block(_stem(self, x), 32)))
        return _head(self, _noted(self, 3, self._block(signal, 80)))

    def _block(self, signal: Signal, width: int) -> Signal:
        inner = _relu(Conv(width, 3)(signal))
        branch = Conv(width, 3, gain=_BRANCH_GAIN)(inner)
        shortcut = signal if len(signal[0]) == width else Conv(width, gain=1)(signal)
        return [relu(a + b) for a, b in zip(shortcut, branch, strict=True)]


class ShuffleNet1D(nn.Module):
    """1D-ShuffleNet: a stem and three units of two groups (Zhang et al., 2018).

    The first two units double the width by concatenation; the third is residual.
    """

    classes: int

    @nn.compact
    def __call__(self, x: Input, train: bool = False) -> Logits:
        signal = _stem(self, x)
        signal = _noted(self, 2, max_pool(_joined(signal, _relu(self._branch(signal, 32, 1)))))
        signal = _noted(self, 3, _joined(signal, _relu(self._branch(signal, 64, 1))))
        branch = self._branch(signal, 64, _BRANCH_GAIN)
        return _head(
            self, _noted(self, 4, [relu(a + b) for a, b in zip(signal, branch, strict=True)])
        )

    def _branch(self, signal: Signal, inner: int, gain: float) -> Signal:
        squeezed = _relu(_Grouped(inner, shuffle=True)(signal))
        filtered = Depthwise(3)(squeezed)
        return _Grouped(len(signal[0]), gain=gain)(filtered)


class InceptionV2(nn.Module):
    """Inception-v2: a stem and two modules whose 5-tap branch is two 3-tap convolutions
    (Szegedy et al., 2016, Figure 5)."""

    classes: int

    @nn.compact
    def __call__(self, x: Input, train: bool = False) -> Logits:
        signal = _noted(self, 2, max_pool(self._module(_stem(self, x), 16)))
        return _head(self, _noted(self, 3, self._module(signal, 36)))

    def _module(self, signal: Signal, width: int) -> Signal:
        def branch(signal: Signal, *sizes: int) -> Signal:
            for size in sizes:
                signal = _relu(Conv(width, size)(signal))
            return signal

        channels = len(signal[0])
        averaged = phases.depthwise(signal, jnp.full((channels, 3), 1 / 3), jnp.zeros(channels))
        return _joined(
            branch(signal, 1), branch(signal, 1, 3), branch(signal, 1, 3, 3), branch(averaged, 1)
        )


class _Grouped(nn.Module):
    """A pointwise convolution in two groups, whose outputs `shuffle` interleaves.

    It runs as one product with a block-diagonal weight, so no activation is split or permuted.
    """

    width: int
    shuffle: bool = False
    gain: float = 2.0

    @nn.compact
    def __call__(self, signal: Signal) -> Signal:
        weight, bias = weight_and_bias(self, (self.width, len(signal[0]) // 2), self.gain)
        outputs = np.arange(self.width)[:, None]
        first = outputs % 2 == 0 if self.shuffle else outputs < self.width // 2
        full = jnp.concatenate([weight * first, weight * ~first], axis=1)
        return [x + bias[:, None] for x in phases.pointwise(signal, full)]


def _stem(network: nn.Module, x: Input) -> Signal:
    return _noted(network, 1, Conv(32, 7).pooled(as_phases(network, x, 4))[0])


def _head(network: nn.Module, signal: Signal) -> Logits:
    return Dense(network.classes, name="output")(mean(signal))


def _noted(network: nn.Module, block: int, signal: Signal) -> Signal:
    network.sow("intermediates", f"block{block}", mean(signal))
    return signal


def _relu(signal: Signal) -> Signal:
    return [relu(x) for x in signal]


def _joined(*signals: Signal) -> Signal:
    return [jnp.concatenate(parts) for parts in zip(*signals, strict=True)]
