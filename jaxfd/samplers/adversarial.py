"""A class-conditional GAN that makes features: spectra whole, and scalograms tile by tile."""

import math
from dataclasses import dataclass, field

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from jaxfd.arrays import Key
from jaxfd.samplers.allocation import allocate, class_counts
from jaxfd.samplers.checks import compiled, positive
from jaxfd.samplers.fitting import Dense, among, dense_layers, minimise
from jaxfd.samplers.moments import moments
from jaxfd.samplers.plan import Plan, Pool, take

LATENT = 32
BATCH = 32
INSTANCE_NOISE = 0.5


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class LatentPlan(Plan):
    """A new row is what the generator makes of its latents, one for each tile of the row."""

    latents: Float[Array, "capacity tiles latent"]
    generator: list[Dense]
    centres: Float[Array, "classes ..."]
    spreads: Float[Array, "classes ..."]
    limits: Float[Array, "2"]  # the pool's lowest and highest value
    tile: int = field(metadata={"static": True})

    def row(self, pool: Pool, i: Array) -> Array:
        real = take(pool, self.parents[i]).astype(self.centres.dtype)

        def generate() -> Array:
            label, latents = self.labels[i], self.latents[i]
            codes = jax.nn.one_hot(jnp.full(len(latents), label), len(self.centres))
            tiles = _network(self.generator, latents, codes)
            row = _join(tiles.reshape(len(tiles), *real.shape[:-1], self.tile), real.shape[-1])
            return jnp.clip(self.centres[label] + self.spreads[label] * row, *self.limits)

        return jax.lax.cond(self.synthetic[i], generate, lambda: real)


@compiled
def gan(
    key: Key,
    pool: Pool,
    wanted: Int[Array, " classes"],
    *,
    capacity: int,
    steps: int = 1500,
    width: int = 128,
    tile: int = 64,
    learning_rate: float = 1e-3,
) -> LatentPlan:
    """Train a GAN on the classes that grow, and plan its draws (Goodfellow et al., 2014).

    x_new = mean_c + std_c * G(z, c),  z ~ N(0, I)

    Generator and discriminator have two hidden layers of `width` units, and are told the class.
    They train together for `steps` batches of 32 on the non-saturating loss, with noise on the
    discriminator's input, without which it learns a handful of rows by heart.

    Rows of three axes, [channel, frequency, time], are taken to be stationary in time. The GAN
    learns stretches of `tile` columns from every offset, and a new row is a cross-fade of them.
    """
    positive(steps=steps, width=width, tile=tile)
    plan_key, latent_key, weight_key, train_key = jax.random.split(key, 4)
    classes, shape = len(wanted), pool.rows.shape[1:]
    stationary = len(shape) >= 3
    tile = min(tile + tile % 2, shape[-1]) if stationary else shape[-1]
    tile_shape = (*shape[:-1], tile)
    size = math.prod(tile_shape)
    centres, spreads = moments(pool, classes, kept=len(shape) - stationary)
    grows = wanted > class_counts(pool, classes)

    def example(draws: Array) -> tuple[Array, Array]:
        label = among(grows, draws[0])
        row, start = among(pool.labels == label, draws[1]), draws[2] * (shape[-1] - tile + 1)
        corner = (row, *[0] * (len(shape) - 1), start.astype(int))
        real = jax.lax.dynamic_slice(pool.rows, corner, (1, *tile_shape))[0]
        scaled = (real - centres[label]) / jnp.where(spreads[label] > 0, spreads[label], 1)
        return scaled.ravel(), jax.nn.one_hot(label, classes)

    def loss(layers: list[Dense], key: Array) -> Array:
        keys = jax.random.split(key, 3)
        real, codes = jax.vmap(example)(jax.random.uniform(keys[0], (BATCH, 3)))
        fake = _network(layers[:3], jax.random.normal(keys[1], (BATCH, LATENT)), codes)
        noise = INSTANCE_NOISE * jax.random.normal(keys[2], (size,))
        return _game(layers[3:], real + noise, fake + noise, codes)

    hidden = (width + classes, width)
    layers = dense_layers(
        weight_key,
        *[(LATENT + classes, width), hidden, (width + classes, size)],
        *[(size + classes, width), hidden, (width + classes, 1)],
    )
    layers = minimise(loss, train_key, layers, steps * grows.any(), learning_rate, b1=0.5, b2=0.99)
    plan, _ = allocate(plan_key, pool, wanted, capacity)
    parents = jnp.where(plan.synthetic, -1, plan.parents)
    tiles = 1 if tile == shape[-1] else 1 + math.ceil(shape[-1] / (tile // 2))
    return plan.extended(
        LatentPlan,
        parents=parents,
        partners=parents,
        latents=jax.random.normal(latent_key, (capacity, tiles, LATENT)),
        generator=layers[:3],
        centres=centres,
        spreads=spreads,
        limits=jnp.stack([pool.rows.min(), pool.rows.max()]),
        tile=tile,
    )


def _network(layers: list[Dense], x: Array, codes: Array) -> Array:
    """A perceptron whose every layer is told the class."""
    for layer in layers[:-1]:
        x = jax.nn.leaky_relu(layer(jnp.hstack([x, codes])), 0.2)
    return layers[-1](jnp.hstack([x, codes]))


def _game(critic: list[Dense], real: Array, fake: Array, codes: Array) -> Array:
    """A sum whose gradient is each player's own: neither's loss reaches the other's weights."""
    hold = jax.lax.stop_gradient
    caught = jax.nn.softplus(-_network(critic, real, codes))
    caught += jax.nn.softplus(_network(critic, hold(fake), codes))
    return jnp.mean(caught + jax.nn.softplus(-_network(hold(critic), fake, codes)))


def _join(tiles: Float[Array, "tiles ... tile"], length: int) -> Float[Array, "... length"]:
    """Overlap tiles by half. The squares of the two fades sum to one, which keeps the variance."""
    if len(tiles) == 1:
        return tiles[0]
    half = tiles.shape[-1] // 2
    angles = np.pi / 2 * (np.arange(half, dtype=np.float32) + 0.5) / half
    halves = tiles[:-1, ..., half:] * np.cos(angles) + tiles[1:, ..., :half] * np.sin(angles)
    return jnp.moveaxis(halves, 0, -2).reshape(*tiles.shape[1:-1], -1)[..., :length]
