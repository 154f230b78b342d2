"""`jax.jit` with the compiler options that the tuned layers need on a CPU."""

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


def on_cpu() -> bool:
    """Whether computations run on a CPU and not on an accelerator."""
    return jax.default_backend() == "cpu"


def tuned_jit(function: Callable, **jit_options: Any) -> Callable:
    """`jax.jit` for the outermost function around a network. It cannot be nested in another."""
    options = _accepted_options() if on_cpu() else {}
    return jax.jit(function, compiler_options=options, **jit_options)


@cache
def _accepted_options() -> dict[str, Any]:
    """The options are XLA's internals: a release that drops one must cost speed, not crash."""
    if _accepts(CPU_OPTIONS):
        return CPU_OPTIONS
    return {name: value for name, value in CPU_OPTIONS.items() if _accepts({name: value})}


def _accepts(options: dict[str, Any]) -> bool:
    try:
        jax.jit(lambda x: x).lower(0.0).compile(options)
    except (jax.errors.JaxRuntimeError, ValueError):
        return False
    return True
