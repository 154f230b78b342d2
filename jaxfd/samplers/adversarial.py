"""A class-conditional GAN that makes features: spectra whole, and scalograms tile by tile."""

import math
from dataclasses import dataclass, field

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from jaxfd.arrays import per_class
from jaxfd.samplers.allocation import allocate
from jaxfd.samplers.checks import compiled, positive
from jaxfd.samplers.fitting import Dense, among, dense_layers, minimise
from jaxfd.samplers.moments import moments
from jaxfd.samplers.plan import Plan, Pool, take

LATENT = 32
BATCH = 32
COMPONENTS = 192  # principal components that the two networks work in
SURVEY = 768  # examples that the components are estimated from


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class LatentPlan(Plan):
    """A new row is what the generator makes of its latents, one for each tile of the row."""

    latents: Float[Array, "capacity tiles latent"]
    generator: list[Dense]
    components: Float[Array, "component size"]
    centres: Float[Array, "classes ..."]
    spreads: Float[Array, "classes ..."]
    limits: Float[Array, "2"]  # the pool's lowest and highest value
    tile: int = field(metadata={"static": True})

    def row(self, pool: Pool, i: Array) -> Array:
        real = take(pool, self.parents[i]).astype(float)

        def generate() -> Array:
            label, latents = self.labels[i], self.latents[i]
            codes = jax.nn.one_hot(jnp.full(len(latents), label), len(self.centres))
            tiles = _network(self.generator, latents, codes) @ self.components
            row = _join(tiles.reshape(len(tiles), *real.shape[:-1], self.tile), real.shape[-1])
            return jnp.clip(self.centres[label] + self.spreads[label] * row, *self.limits)

        return jax.lax.cond(self.synthetic[i], generate, lambda: real)


@compiled
def gan(
    key: Array,
    pool: Pool,
    wanted: Int[Array, " classes"],
    *,
    capacity: int,
    steps: int = 3000,
    width: int = 128,
    tile: int = 256,
    penalty: float = 10.0,
    learning_rate: float = 5e-3,
) -> LatentPlan:
    """Train a GAN on the classes that grow, and plan its draws (Goodfellow et al., 2014).

    x_new = mean_c + std_c * G(z, c),  z ~ N(0, I)

    Generator and discriminator have two hidden layers of `width` units, are told the class, and
    work in the rows' leading principal components. They train together for `steps` batches of 32
    on the non-saturating loss. A `penalty` on the discriminator's squared gradient at real rows
    (R1; Mescheder et al., 2018) keeps the generator from collapsing onto one or two of them.

    Rows of three axes, [channel, frequency, time], are taken to be stationary in time. The GAN
    learns stretches of `tile` columns from every offset, and a new row is a cross-fade of them.
    """
    positive(steps=steps, width=width, tile=tile)
    plan_key, latent_key, survey_key, weight_key, train_key = jax.random.split(key, 5)
    classes, shape = len(wanted), pool.rows.shape[1:]
    stationary = len(shape) >= 3
    tile = min(tile + tile % 2, shape[-1]) if stationary else shape[-1]
    tile_shape = (*shape[:-1], tile)
    centres, spreads = moments(pool, classes, kept=len(shape) - stationary)
    grows = wanted > per_class(pool.labels, classes)

    def example(draws: Array) -> tuple[Array, Array]:
        label = among(grows, draws[0])
        row, start = among(pool.labels == label, draws[1]), draws[2] * (shape[-1] - tile + 1)
        corner: list = [row, *[0] * (len(shape) - 1), start.astype(int)]
        real = jax.lax.dynamic_slice(pool.rows, corner, (1, *tile_shape))[0]
        scaled = (real - centres[label]) / jnp.where(spreads[label] > 0, spreads[label], 1)
        return scaled.ravel(), jax.nn.one_hot(label, classes)

    survey, _ = jax.vmap(example)(jax.random.uniform(survey_key, (SURVEY, 3)))
    components, sizes = _principal(survey)
    unit = jnp.sqrt(jnp.mean(sizes**2))

    def loss(layers: list[Dense], key: Array) -> Array:
        real_key, fake_key = jax.random.split(key)
        real, codes = jax.vmap(example)(jax.random.uniform(real_key, (BATCH, 3)))
        fake = _network(layers[:3], jax.random.normal(fake_key, (BATCH, LATENT)), codes)
        real = real @ components.T / sizes
        return _game(layers[3:], real / unit, fake * sizes / unit, codes, penalty)

    hidden = (width + classes, width)
    layers = dense_layers(
        weight_key,
        *[(LATENT + classes, width), hidden, (width + classes, len(sizes))],
        *[(len(sizes) + classes, width), hidden, (width + classes, 1)],
    )
    layers = minimise(loss, train_key, layers, steps * grows.any(), learning_rate, b1=0.5, b2=0.99)
    plan = allocate(plan_key, pool, wanted, capacity)
    parents = jnp.where(plan.synthetic, -1, plan.parents)
    tiles = 1 if tile == shape[-1] else 1 + math.ceil(shape[-1] / (tile // 2))
    return plan.extended(
        LatentPlan,
        parents=parents,
        partners=parents,
        latents=jax.random.normal(latent_key, (capacity, tiles, LATENT)),
        generator=layers[:3],
        components=components,
        centres=centres,
        spreads=spreads,
        limits=_limits(pool),
        tile=tile,
    )


def _limits(pool: Pool) -> Float[Array, "2"]:
    rows, real = pool.rows.reshape(len(pool.rows), -1), pool.labels >= 0
    lowest = jnp.where(real, rows.min(axis=1), jnp.inf).min()
    return jnp.stack([lowest, jnp.where(real, rows.max(axis=1), -jnp.inf).max()])


def _principal(rows: Float[Array, "n size"]) -> tuple[Array, Array]:
    """The leading components, each as long as the spread along it, and those lengths."""
    variances, mixtures = jnp.linalg.eigh(rows @ rows.T / len(rows))
    count = min(COMPONENTS, rows.shape[1])
    sizes = jnp.sqrt(jnp.maximum(variances[-count:], 1e-6 * variances[-1] + 1e-12))
    return mixtures[:, -count:].T @ rows / len(rows) ** 0.5, sizes


def _network(layers: list[Dense], x: Array, codes: Array) -> Array:
    """A perceptron whose every layer is told the class."""
    for layer in layers[:-1]:
        x = jax.nn.leaky_relu(layer(jnp.hstack([x, codes])), 0.2)
    return layers[-1](jnp.hstack([x, codes]))


def _game(critic: list[Dense], real: Array, fake: Array, codes: Array, penalty: float) -> Array:
    """A sum whose gradient is each player's own: neither's loss reaches the other's weights."""
    hold, softplus = jax.lax.stop_gradient, jax.nn.softplus
    scores, pull_back = jax.vjp(lambda x: _network(critic, x, codes), real)
    (slopes,) = pull_back(jnp.ones_like(scores))
    critic_loss = softplus(-scores) + softplus(_network(critic, hold(fake), codes))
    generator_loss = softplus(-_network(hold(critic), fake, codes))
    return jnp.mean(critic_loss + generator_loss) + penalty * jnp.sum(slopes**2) / len(real)


def _join(tiles: Float[Array, "tiles ... tile"], length: int) -> Float[Array, "... length"]:
    """Overlap tiles by half. The squares of the two fades sum to one, which keeps the variance."""
    if len(tiles) == 1:
        return tiles[0]
    half = tiles.shape[-1] // 2
    angles = np.pi / 2 * (np.arange(half, dtype=np.float32) + 0.5) / half
    halves = tiles[:-1, ..., half:] * np.cos(angles) + tiles[1:, ..., :half] * np.sin(angles)
    return jnp.moveaxis(halves, 0, -2).reshape(*tiles.shape[1:-1], -1)[..., :length]
