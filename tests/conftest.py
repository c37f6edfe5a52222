import gc
import os
import shutil
import subprocess
import sys
import tempfile

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Sets the environment before JAX is imported. Workers and launched commands inherit it."""
    gc.set_threshold(100_000)  # Tracing makes millions of objects.
    if hasattr(config, "workerinput"):
        return
    home = tempfile.mkdtemp(prefix="goalzero-arl-tests-")
    config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))
    os.environ |= {
        "HOME": home,  # no test sees or changes the user's caches
        "XDG_CACHE_HOME": f"{home}/.cache",
        "XLA_FLAGS": _quick_compiling(),
        "JAX_PLATFORMS": "cpu",
        "JAX_NUM_CPU_DEVICES": "2",
        "JAX_COMPILATION_CACHE_DIR": f"{home}/jax",
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",  # tests repeat many tiny programs
        "JAX_COMPILATION_CACHE_MAX_SIZE": "-1",  # a limit makes each write list the whole folder
        "JAX_TRACEBACK_IN_LOCATIONS_LIMIT": "0",
        "MALLOC_TOP_PAD_": str(2**26),  # or glibc keeps giving back pages that it needs again
        "WANDB_ERROR_REPORTING": "false",
        "no_proxy": "127.0.0.1",
    }


def _quick_compiling():
    """Flags that make compiling cheap, without which the suite would not fit in ten minutes.

    They change only how machine code is optimised. tests/experiments/test_as_shipped.py runs the
    commands without them. XLA aborts on a flag that it no longer knows, so they are tried first.
    """
    flags = (
        "--xla_cpu_use_fusion_emitters=false --xla_cpu_parallel_codegen_split_count=1 "
        "--xla_backend_optimization_level=1 --xla_llvm_enable_alias_scope_metadata=false "
        "--xla_backend_extra_options=xla_cpu_disable_loop_unrolling,xla_cpu_disable_slp_vectorizer,"
        "xla_cpu_small_while_loop_byte_threshold=100000,"
        "-force-vector-interleave=1,-enable-epilogue-vectorization=0,-fast-isel,"
        "-enable-misched=0,-disable-lsr,-disable-cgp,-disable-machine-licm,-disable-machine-cse,"
        "-disable-machine-sink,-regalloc=fast,-optimize-regalloc=0 "
        "--xla_llvm_disable_expensive_passes=true"
    )
    trial = subprocess.run(
        [sys.executable, "-c", "import jax; jax.jit(lambda: 0)()"],
        env=os.environ | {"XLA_FLAGS": flags, "JAX_PLATFORMS": "cpu"},
        capture_output=True,
    )
    return "" if trial.returncode else flags


@pytest.fixture(scope="module")
def crude_compiling():
    """For runs so short that compiling is all that they cost."""
    import jax

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAX_DISABLE_MOST_OPTIMIZATIONS", "true")
        jax.config.update("jax_disable_most_optimizations", True)
        yield
        jax.config.update("jax_disable_most_optimizations", False)


@pytest.fixture(scope="module")
def unique_programs():
    """For large programs that no other test compiles, so that storing them would gain nothing."""
    import jax

    jax.config.update("jax_persistent_cache_min_compile_time_secs", 1e9)
    yield
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
