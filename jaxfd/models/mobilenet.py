"""The network of KAMS: a 1D MobileNet with one squeeze-and-excitation block."""

import flax.linen as nn
import jax
from jaxtyping import Array, Float

from jaxfd.errors import InputError, choose
from jaxfd.models.layers import Conv, Dense, Depthwise, as_phases
from jaxfd.models.phases import PerChannel, mean, relu


class MobileNetSE(nn.Module):
    """Depthwise-separable blocks, global average pooling and a dense layer (KAMS, Table 1).

    A block is a depthwise convolution, a pointwise one, ReLU and max pooling by two. The SE block
    scales each channel by sigmoid(W₂ relu(W₁ mean(x) + b₁) + b₂) (Hu et al., 2018). It takes one
    example [channel, length], with any number of channels and any length.

    Attributes:
        classes: The number of logits.
        kernel_size: The taps of each depthwise filter.
        widths: The channels after each block.
        se: The layer that the SE block follows: "depthwise1", "pointwise1", "depthwise2", and so
            on, or "none".
        reduction: The SE block's channels for each of its hidden units.

    >>> params = jax.eval_shape(MobileNetSE(6).init, jax.random.key(0), jax.numpy.zeros((1, 1024)))
    >>> sum(leaf.size for leaf in jax.tree.leaves(params))
    2992
    """

    classes: int
    kernel_size: int = 7
    widths: tuple[int, ...] = (32, 64)
    se: str = "pointwise1"
    reduction: int = 16

    @nn.compact
    def __call__(
        self, x: Float[Array, "channel length"], train: bool = False
    ) -> Float[Array, " classes"]:
        self._check()
        signal = as_phases(self, x, 2 ** len(self.widths))
        # A gate is positive and the same at every position. So it passes through pooling, and
        # scales the few weights of the next layer and not its many inputs.
        gate = None
        for block, width in enumerate(self.widths, 1):
            # One window's spectrum is ragged, and a random first filter would learn its noise.
            depthwise = Depthwise(self.kernel_size, smooths=block == 1, name=f"depthwise{block}")
            signal = depthwise(signal, gate)
            gate = self._gate(mean(signal)) if self.se == f"depthwise{block}" else None
            signal, average = Conv(width, name=f"pointwise{block}").pooled(signal, gate)
            gate = self._gate(average) if self.se == f"pointwise{block}" else None
            summary = mean(signal) if gate is None else mean(signal) * gate
            self.sow("intermediates", f"block{block}", summary)
        return Dense(self.classes, gain=0.01, name="output")(summary)

    def _gate(self, average: PerChannel) -> PerChannel:
        hidden = relu(Dense(max(1, len(average) // self.reduction), name="squeeze")(average))
        return jax.nn.sigmoid(Dense(len(average), name="excite")(hidden))

    def _check(self) -> None:
        if not isinstance(self.widths, tuple) or not 1 <= len(self.widths) <= 6:
            raise InputError(f"widths must be a tuple of 1 to 6 numbers, not {self.widths!r}.")
        for option in "kernel_size", "reduction", "widths":
            value = getattr(self, option)
            if not all(isinstance(n, int) and n >= 1 for n in jax.tree.leaves(value)):
                raise InputError(f"{option} takes whole numbers from 1 up, not {value!r}.")
        blocks = range(1, len(self.widths) + 1)
        places = [f"{layer}{block}" for block in blocks for layer in ("depthwise", "pointwise")]
        choose("SE position", self.se, dict.fromkeys(["none", *places]))
