"""`jax.jit` with compiler options for a CPU. Neither form can be nested in another `jit`."""

from collections.abc import Callable
from functools import cache
from typing import Any

import jax

CPU_OPTIONS: dict[str, Any] = {
    # In order: keep optimization barriers, leave each core to one run, and sum rows in one pass.
    "xla_disable_hlo_passes": (
        "cse_barrier_expander,cpu-parallel-task-assigner,tree_reduction_rewriter"
    ),
    "xla_cpu_enable_fast_math": True,
    "xla_cpu_fast_math_honor_nans": True,
    "xla_cpu_fast_math_honor_infs": True,
    "xla_cpu_fast_math_honor_division": True,
    "xla_cpu_fast_math_honor_functions": True,
    "xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT",
    "xla_cpu_prefer_vector_width": 512,
}
# The older code generator takes half as long, and its code is slower only for the networks.
LIGHT_OPTIONS: dict[str, Any] = {"xla_cpu_use_fusion_emitters": False}


def on_cpu() -> bool:
    """Whether computations run on a CPU and not on an accelerator."""
    return jax.default_backend() == "cpu"


def tuned_jit(function: Callable, **jit_options: Any) -> Callable:
    """`jax.jit` for the outermost function around a network."""
    return jax.jit(function, compiler_options=_accepted(*CPU_OPTIONS.items()), **jit_options)


def light_jit(function: Callable, **jit_options: Any) -> Callable:
    """`jax.jit` for a function that takes longer to compile than it will ever run."""
    return jax.jit(function, compiler_options=_accepted(*LIGHT_OPTIONS.items()), **jit_options)


@cache
def _accepted(*options: tuple[str, Any]) -> dict[str, Any]:
    """The options are XLA's internals: a release that drops one must cost speed, not crash."""
    if not on_cpu():
        return {}
    if _accepts(dict(options)):
        return dict(options)
    return {name: value for name, value in options if _accepts({name: value})}


def _accepts(options: dict[str, Any]) -> bool:
    try:
        jax.jit(lambda x: x).lower(0.0).compile(options)
    except (jax.errors.JaxRuntimeError, ValueError):
        return False
    return True
