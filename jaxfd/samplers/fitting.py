"""What the two learned generators share: dense layers, Adam, and draws of a class's rows."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

Params: TypeAlias = Any


class Dense(NamedTuple):
    """An affine layer. Written out so that importing the samplers does not import Flax."""

    weight: Float[Array, "inputs outputs"]
    bias: Float[Array, " outputs"]

    def __call__(self, x: Array) -> Array:
        return x @ self.weight + self.bias


def dense_layers(key: Array, *shapes: tuple[int, int]) -> list[Dense]:
    """Layers of these (inputs, outputs), with weights of variance 1 / inputs."""
    sizes = [inputs * outputs for inputs, outputs in shapes]
    draws = jax.random.uniform(key, (sum(sizes),), minval=-(3**0.5), maxval=3**0.5)
    return [
        Dense(weights.reshape(shape) / shape[0] ** 0.5, jnp.zeros(shape[1]))
        for weights, shape in zip(jax.lax.split(draws, sizes), shapes, strict=True)
    ]


def minimise(
    loss: Callable[[Params, Array], Array],
    key: Array,
    params: Params,
    steps: Array | int,
    learning_rate: float,
    **adam_options: float,
) -> Params:
    """Run Adam on `loss(params, key)`, with a rate that falls to zero along a cosine."""
    import optax

    def schedule(step: Array) -> Array:
        return learning_rate * (1 + jnp.cos(jnp.pi * step / steps)) / 2

    adam = optax.adam(schedule, **adam_options)

    def advance(step: Array, state: tuple[Params, Any]) -> tuple[Params, Any]:
        params, moments = state
        updates, moments = adam.update(
            jax.grad(loss)(params, jax.random.fold_in(key, step)), moments
        )
        return optax.apply_updates(params, updates), moments

    return jax.lax.fori_loop(0, steps, advance, (params, adam.init(params)))[0]


def among(mask: Bool[Array, " n"], draw: Float[Array, ""]) -> Int[Array, ""]:
    """The index of a true entry, each as likely as the next if `draw` is uniform on [0, 1)."""
    return jnp.argmax(jnp.cumsum(mask) > draw * mask.sum())
