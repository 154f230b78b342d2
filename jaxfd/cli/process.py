"""Process-wide set-up, which a command may do and a library must not."""

import os
import warnings
from pathlib import Path
from typing import Any

LAUNCHERS = {"SLURM_STEP_NUM_TASKS": "slurm", "OMPI_COMM_WORLD_SIZE": "ompi"}
LONGEST_STUDY_SECONDS = 20 * 24 * 3600


def cache_compilations() -> None:
    """Keep compilations on disk, so that a repeated command reuses them."""
    import jax
    import platformdirs

    default = platformdirs.user_cache_path("jaxfd") / "compilations"
    folder = Path(os.environ.get("JAX_COMPILATION_CACHE_DIR", default))
    jax.config.update("jax_compilation_cache_dir", str(folder))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    show = warnings.showwarning

    def heal(message: Any, *details: Any, **named: Any) -> None:
        # JAX recompiles an entry that a kill has truncated, but never replaces it.
        if "reading persistent compilation cache entry for '" in str(message):
            function = str(message).split("'")[1]
            for entry in folder.glob(f"{function}-*-cache"):
                entry.unlink(missing_ok=True)
        elif "writing persistent compilation cache" not in str(message):
            show(message, *details, **named)

    warnings.showwarning = heal


def rest_between_windows() -> None:
    """Call before importing NumPy, whose spare threads would spin after each small product."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def join_cluster() -> tuple[int, int]:
    """This process's shard: its rank under `srun` or `mpirun`, and otherwise everything."""
    launchers = [name for size, name in LAUNCHERS.items() if int(os.environ.get(size, 1)) > 1]
    if not launchers:
        return 0, 1
    # The processes compile different programs, so none may wait for another's tuning.
    os.environ["XLA_FLAGS"] = f"--xla_gpu_shard_autotuning=false {os.environ.get('XLA_FLAGS', '')}"
    import jax

    jax.config.update("jax_cpu_collectives_implementation", None)
    jax.distributed.initialize(
        cluster_detection_method=launchers[0], shutdown_timeout_seconds=LONGEST_STUDY_SECONDS
    )
    return jax.process_index(), jax.process_count()
