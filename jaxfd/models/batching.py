"""How a network written for one example is mapped over a batch.

A CPU is fastest taking one example at a time, whose activations stay in cache (`sequential`). An
accelerator is fastest taking them all at once. Both give the same numbers, up to rounding.

A network with a large dense layer should also have the methods `trunk(x)` and
`head(features, train)`, whose composition it is. A CPU then takes only the trunk one example at a
time, and reads the head's weights once for the whole batch.
"""

from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from jaxfd.models.layers import DRAWS

Params = Any
Example = Callable[[Int[Array, ""]], Array]

# Bounds the activations that are held while a large test set is scored.
SCORED_AT_ONCE = 64


def initial_params(module: nn.Module, key: PRNGKeyArray, shape: tuple[int, ...]) -> Params:
    """Fresh parameters for examples of `shape`."""
    x = jnp.zeros(shape)
    # Each random draw takes a tenth of a second to compile, so jaxfd's layers share a single one.
    # Other layers ignore it, and draw their own from `key`.
    leaves, structure = jax.tree.flatten(jax.eval_shape(module.init, key, x)["params"])
    ends = np.cumsum([leaf.size for leaf in leaves])
    parts = jnp.split(jax.random.uniform(key, (ends[-1],), minval=-1), ends[:-1])
    draws = jax.tree.unflatten(structure, map(jnp.reshape, parts, (leaf.shape for leaf in leaves)))
    return module.apply({DRAWS: draws}, x, rngs=key, mutable="params")[1]["params"]


def batch_logits(
    module: nn.Module,
    params: Params,
    example: Example,
    indices: Int[Array, " n"],
    *,
    sequential: bool,
) -> Float[Array, "n classes"]:
    """The logits of `example(index)` for each index."""
    if sequential and not hasattr(module, "trunk"):
        return lax.map(lambda index: module.apply({"params": params}, example(index)), indices)

    def score(group: Array) -> Array:
        return _logits_together(module, params, None, example, group, sequential)

    count = -(-len(indices) // SCORED_AT_ONCE)
    groups = jnp.resize(indices, (count, -(-len(indices) // count)))
    return lax.map(score, groups).reshape(groups.size, -1)[: len(indices)]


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
    smoothing: Float[ArrayLike, ""] = 0.0,
) -> tuple[Float[Array, ""], Params]:
    """The training loss, sum(weights * cross-entropy) / n, and its gradient.

    `smoothing` is the share of each target that is spread evenly over all the classes.
    """
    keys, shares = jax.random.split(key, len(indices)), weights / len(indices)

    def cross_entropy(logits: Array, label: Array) -> Array:
        target = (1 - smoothing) * jax.nn.one_hot(label, len(logits)) + smoothing / len(logits)
        return -jnp.sum(target * jax.nn.log_softmax(logits))

    def batch_loss(params: Params) -> Array:
        logits = _logits_together(module, params, keys, example, indices, sequential)
        return jnp.sum(shares * jax.vmap(cross_entropy)(logits, labels))

    if not sequential or hasattr(module, "trunk"):
        return jax.value_and_grad(batch_loss)(params)

    def loss(params: Params, key: Array, index: Array, label: Array, share: Array) -> Array:
        return share * cross_entropy(_apply(module, params, key, example(index)), label)

    def add(total: tuple, one: tuple) -> tuple[tuple, None]:
        return jax.tree.map(jnp.add, total, jax.value_and_grad(loss)(params, *one)), None

    zeros = jnp.zeros(()), jax.tree.map(jnp.zeros_like, params)
    return lax.scan(add, zeros, (keys, indices, labels, shares))[0]


def _logits_together(
    module: nn.Module,
    params: Params,
    keys: PRNGKeyArray | None,
    example: Example,
    indices: Array,
    sequential: bool,
) -> Float[Array, "n classes"]:
    if not sequential:
        return jax.vmap(lambda key, i: _apply(module, params, key, example(i)))(keys, indices)
    trunk = lambda index: module.apply({"params": params}, example(index), method="trunk")  # noqa: E731
    features = lax.map(trunk, indices)
    return jax.vmap(lambda key, x: _apply(module, params, key, x, "head"))(keys, features)


def _apply(
    module: nn.Module, params: Params, key: PRNGKeyArray | None, x: Array, method: str | None = None
) -> Any:
    """Training if there is a key, and evaluation if not."""
    rngs = None if key is None else {"dropout": key}
    return module.apply({"params": params}, x, train=key is not None, rngs=rngs, method=method)
