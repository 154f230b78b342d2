"""One run's checkpoints: the newest two, so that one may be damaged."""

import logging
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np
import xxhash

Tree = TypeVar("Tree")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checkpoints:
    """Orbax checkpoints in `folder`, which the first save makes. One is due every `seconds`."""

    folder: Path
    seconds: float = 60.0

    def save(self, step: int, tree: Any) -> None:
        import orbax.checkpoint as ocp

        with self._manager() as manager:
            manager.save(step, args=ocp.args.StandardSave(_sealed(jax.tree.leaves(tree))))

    def restore(self, like: Tree) -> Tree:
        """The newest checkpoint that is whole, or `like` itself. Damaged ones are removed."""
        leaves, structure = jax.tree.flatten(like)
        saved = [path for path in self.folder.glob("*") if path.name.isdigit()]
        for path in sorted(saved, key=lambda path: int(path.name), reverse=True):
            try:
                return jax.tree.unflatten(structure, self._read(path, leaves))
            except Exception:  # Orbax has no one exception for damage.
                log.warning("The checkpoint %s is damaged; going back to before it.", path)
                shutil.rmtree(path)
        return like

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _read(self, path: Path, like: list) -> list:
        import orbax.checkpoint as ocp

        with ocp.Checkpointer(ocp.StandardCheckpointHandler(), **_alone()) as checkpointer:
            target = ocp.args.StandardRestore(_sealed(like))
            stored = checkpointer.restore(path.absolute() / "default", args=target)
        if not np.array_equal(_sealed(stored["leaves"])["digest"], stored["digest"]):
            raise ValueError("The content does not match its digest.")
        return stored["leaves"]

    def _manager(self) -> Any:
        import orbax.checkpoint as ocp

        self.folder.mkdir(parents=True, exist_ok=True)
        options = ocp.CheckpointManagerOptions(
            preservation_policy=ocp.checkpoint_managers.LatestN(2),
            enable_async_checkpointing=False,
            cleanup_tmp_directories=True,
            create=False,
            **_alone(),
        )
        return ocp.CheckpointManager(self.folder.absolute(), options=options)


def _alone() -> dict[str, Any]:
    """Each process saves its own runs, and must not wait for the others."""
    import orbax.checkpoint as ocp

    me = jax.process_index()
    alone = ocp.options.MultiprocessingOptions(primary_host=me, active_processes={me})
    return {"multiprocessing_options": alone}


def _sealed(leaves: list) -> dict[str, Any]:
    """Host arrays, which any hardware can restore, and a digest that shows a flipped bit."""
    arrays = [np.asarray(leaf) for leaf in leaves]
    digest = xxhash.xxh3_128()
    for array in arrays:
        digest.update(array.tobytes())
    return {"leaves": arrays, "digest": np.frombuffer(digest.digest(), np.uint8)}
