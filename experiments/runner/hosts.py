"""One run over several processes. Each trains its own seeds, and only the leader writes files."""

from collections.abc import Callable
from typing import TypeVar

import jax
import numpy as np
from flax import serialization
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from envs.support.validation import InputError, Json
from experiments.runner.stopping import RunStopped

_T = TypeVar("_T")

_LOOPBACK = ("127.0.0.1:", "localhost:")
_SMALLEST_MESSAGE_BYTES = 4096


def connect(coordinator: str, count: int | None, index: int | None) -> None:
    """Joins the cluster, before JAX is used. `auto` asks SLURM, Open MPI or a TPU pod for it."""
    jax.config.update("jax_enable_preemption_service", False)  # It would swallow SIGTERM.
    try:
        if coordinator == "auto":
            jax.distributed.initialize(num_processes=count, process_id=index)
        else:
            jax.distributed.initialize(
                coordinator,
                count,
                index,
                cluster_detection_method="deactivate",
                coordinator_bind_address=coordinator if coordinator.startswith(_LOOPBACK) else None,
            )
    except (ValueError, RuntimeError) as error:
        raise InputError(f"--coordinator={coordinator}: no cluster was joined: {error}") from None


def is_leader() -> bool:
    return jax.process_index() == 0


def exchange(value: _T) -> list[_T]:
    """Gives every process the values of all. A value may hold dicts, lists, arrays and scalars."""
    if jax.process_count() == 1:
        return [value]
    content = np.frombuffer(serialization.msgpack_serialize({"value": value}), np.uint8)
    try:
        halves = _gather(np.array(divmod(content.size, 2**30)))
        sizes = halves @ [2**30, 1]  # A size is sent in two parts, as JAX's integers have 32 bits.
        # Messages are padded to a power of two, since each new length must be compiled.
        room = max(1 << int(sizes.max()).bit_length(), _SMALLEST_MESSAGE_BYTES)
        rows = _gather(np.pad(content, (0, room - content.size)))
    except (jax.errors.JaxRuntimeError, ValueError):
        raise RunStopped("another process was lost; the same commands resume") from None
    return [
        serialization.msgpack_restore(row[:size].tobytes())["value"]
        for row, size in zip(rows, sizes, strict=True)
    ]


def _gather(row: np.ndarray) -> np.ndarray:
    """Stacks every process's row. JAX's `process_allgather` needs equal numbers of devices."""
    firsts = {device.process_index: device for device in reversed(jax.devices())}
    mesh = Mesh(np.array([firsts[index] for index in sorted(firsts)]), ("hosts",))
    own = jax.device_put(row[None], firsts[jax.process_index()])
    rows = jax.make_array_from_single_device_arrays(
        (len(firsts), *row.shape), NamedSharding(mesh, PartitionSpec("hosts")), [own]
    )
    whole = jax.jit(_same, out_shardings=NamedSharding(mesh, PartitionSpec()))(rows)
    return np.asarray(whole.addressable_data(0))


def _same(rows: jax.Array) -> jax.Array:
    return rows


def on_leader(action: Callable[[], _T]) -> _T:
    """Runs `action` on the leader. Every process gets its result, or its error."""
    if jax.process_count() == 1:
        return action()
    outcome: Json = {}
    try:
        outcome = {"result": action()} if is_leader() else {}
    except (InputError, RunStopped, OSError) as error:
        outcome = {"error": str(error), "bad_input": isinstance(error, InputError)}
    outcome = exchange(outcome)[0]
    if "error" in outcome:
        raise (InputError if outcome["bad_input"] else RunStopped)(outcome["error"])
    return outcome["result"]
