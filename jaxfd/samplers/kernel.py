"""KDE-ADASYN: real rows plus Gaussian noise that scales with each class's spread."""

from dataclasses import dataclass

import jax
from jaxtyping import Float, Int, UInt32

from jaxfd import kde
from jaxfd.arrays import Array, Key, compress, each, key_data, namespace, split
from jaxfd.errors import choose
from jaxfd.samplers.allocation import allocate, growing
from jaxfd.samplers.checks import portable, positive
from jaxfd.samplers.interpolation import Search, foreigners, nearest
from jaxfd.samplers.moments import moments
from jaxfd.samplers.plan import Plan, Pool, take


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class KernelPlan(Plan):
    """A new row is its parent plus noise of its class's `bandwidths`, keyed by the row's index."""

    bandwidths: Float[Array, "classes ..."]
    key: UInt32[Array, " words"]

    def row(self, pool: Pool, i: Array) -> Array:
        bandwidth = self.synthetic[i] * self.bandwidths[self.labels[i]]
        return kde.perturb(jax.random.fold_in(self.key, i), take(pool, self.parents[i]), bandwidth)


@portable
def kde_adasyn(
    key: Key,
    pool: Pool,
    wanted: Int[Array, " classes"],
    *,
    capacity: int,
    k: Search = 5,
    bandwidth: float | str = 0.1,
) -> KernelPlan:
    """Plan draws from each class's kernel density, weighted as in `adasyn` (KAMS, Eqs. 1 to 6).

    x_new = x_parent + bandwidth * s * e,  e ~ N(0, I)

    s is the class's standard deviation, taken apart for each entry of a row's first axis: each
    channel of a window, or each column of a table. `bandwidth` is a number, or "scott",
    "silverman" or "cv" (leave-one-out likelihood). Those three approach one in high dimensions,
    which drowns a waveform's spectrum; they are for tables.
    """
    positive(k=k)
    scores = foreigners(pool, nearest(pool, growing(pool, wanted), k))
    parent_key, noise_key = split(key)
    plan = allocate(parent_key, pool, wanted, capacity, scores)
    widths = bandwidths(pool, len(wanted), bandwidth)
    return plan.extended(KernelPlan, bandwidths=widths, key=key_data(noise_key))


def bandwidths(pool: Pool, classes: int, bandwidth: float | str) -> Float[Array, "classes ..."]:
    """The noise's standard deviation for each class, in the units of the data."""
    centres, spreads = moments(pool, classes, kept=1)
    if not isinstance(bandwidth, str):
        return bandwidth * spreads
    rule, xp = choose("bandwidth", bandwidth, kde.BANDWIDTHS), namespace(spreads)

    def by_rule(label: Array) -> Array:
        used = pool.labels == label
        kept = used | (xp.arange(len(used)) == 0)  # never empty
        scale = xp.where(spreads[label] > 0, spreads[label], 1)
        rows = (compress(kept, pool.rows) - centres[label]) / scale
        return rule(rows.reshape(len(rows), -1), compress(kept, used)) * spreads[label]

    return each(by_rule, xp.arange(classes))
