"""How a network written for one example is mapped over a batch.

A CPU is fastest taking one example at a time, whose activations stay in cache (`sequential`). An
accelerator is fastest taking them all at once. Both give the same numbers, up to rounding.
"""

from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int, PRNGKeyArray

Params = Any
Example = Callable[[Int[Array, ""]], Array]

# Bounds the activations that an accelerator holds while it scores a large test set.
SCORED_AT_ONCE = 64


def initial_params(module: nn.Module, key: PRNGKeyArray, shape: tuple[int, ...]) -> Params:
    """Fresh parameters for examples of `shape`."""
    return module.init(key, jnp.zeros(shape))["params"]


def batch_logits(
    module: nn.Module,
    params: Params,
    example: Example,
    indices: Int[Array, " n"],
    *,
    sequential: bool,
) -> Float[Array, "n classes"]:
    """The logits of `example(index)` for each index."""

    def logits(index: Array) -> Array:
        return module.apply({"params": params}, example(index))

    return lax.map(logits, indices, batch_size=None if sequential else SCORED_AT_ONCE)


def batch_gradient(
    module: nn.Module,
    params: Params,
    key: PRNGKeyArray,
    example: Example,
    indices: Int[Array, " n"],
    labels: Int[Array, " n"],
    weights: Float[Array, " n"],
    *,
    sequential: bool,
) -> tuple[Float[Array, ""], Params]:
    """The training loss, sum(weights * cross-entropy) / n, and its gradient."""
    batch = jax.random.split(key, len(indices)), indices, labels, weights / len(indices)

    def loss(params: Params, key: Array, index: Array, label: Array, weight: Array) -> Array:
        logits = module.apply({"params": params}, example(index), True, rngs={"dropout": key})
        return weight * _cross_entropy(logits, label)

    def batch_loss(params: Params) -> Array:
        keys, _, _, shares = batch
        logits = _together(module, params, keys, example, indices, sequential)
        return shares @ jax.vmap(_cross_entropy)(logits, labels)

    if not sequential or hasattr(module, "trunk"):
        return jax.value_and_grad(batch_loss)(params)

    def add(total: Any, one: tuple) -> tuple[Any, None]:
        return jax.tree.map(lax.add, total, jax.value_and_grad(loss)(params, *one)), None

    return lax.scan(add, (jnp.zeros(()), jax.tree.map(jnp.zeros_like, params)), batch)[0]


def _together(
    module: nn.Module, params: Params, keys: Any, example: Example, indices: Array, sequential: bool
) -> Array:
    def apply(key: Any, x: Array, method: str | None) -> Array:
        rngs = None if key is None else {"dropout": key}
        return module.apply({"params": params}, x, key is not None, rngs=rngs, method=method)

    if not sequential:
        return jax.vmap(lambda key, index: apply(key, example(index), None))(keys, indices)
    features = lax.map(lambda i: module.apply({"params": params}, example(i), method="trunk"), indices)
    return jax.vmap(lambda key, x: apply(key, x, "head"))(keys, features)


def _cross_entropy(logits: Array, label: Array) -> Array:
    return -jnp.sum(jax.nn.log_softmax(logits), where=jnp.arange(len(logits)) == label)
