"""The network of KAMS: a 1D MobileNet with one squeeze-and-excitation block."""

import flax.linen as nn
import jax
from jaxtyping import Array, Float

from jaxfd.errors import choose
from jaxfd.models.layers import Conv, Dense, Depthwise, as_phases
from jaxfd.models.phases import Signal, max_pool, mean, relu


class MobileNetSE(nn.Module):
    """Depthwise-separable blocks, global average pooling and a dense layer (KAMS, Table 1)."""

    classes: int
    kernel_size: int = 7
    widths: tuple[int, ...] = (32, 64)
    se: str = "pointwise1"
    reduction: int = 16

    @nn.compact
    def __call__(
        self, x: Float[Array, "channel length"], train: bool = False
    ) -> Float[Array, " classes"]:
        blocks = range(1, len(self.widths) + 1)
        places = [f"{layer}{block}" for block in blocks for layer in ("depthwise", "pointwise")]
        choose("SE position", self.se, dict.fromkeys(["none", *places]))

        signal = as_phases(self, x, 2 ** len(self.widths))
        for block, width in zip(blocks, self.widths, strict=True):
            signal = Depthwise(self.kernel_size, name=f"depthwise{block}")(signal)
            if self.se == f"depthwise{block}":
                signal = self._excite(signal, signal)
            active = [relu(x) for x in Conv(width, name=f"pointwise{block}")(signal)]
            signal = max_pool(active)
            if self.se == f"pointwise{block}":
                # Gates are positive, so they can wait until pooling has halved the work.
                signal = self._excite(active, signal)
            self.sow("intermediates", f"block{block}", mean(signal))
        return Dense(self.classes, name="output")(mean(signal))

    def _excite(self, source: Signal, signal: Signal) -> Signal:
        channels = len(source[0])
        hidden = relu(Dense(max(1, channels // self.reduction), name="squeeze")(mean(source)))
        gate = jax.nn.sigmoid(Dense(channels, name="excite")(hidden))
        return [x * gate[:, None] for x in signal]
