import os
import subprocess
import sys

import pytest

from experiments.runner import backend

pytestmark = pytest.mark.skipif(not backend.FLAG_SUITS_JAX, reason="this JAX gets no flag")


@pytest.mark.parametrize(
    ("own", "accelerator", "added"),
    [
        ("--xla_dump_to=here", False, [backend.CPU_COMPILER_FLAG]),
        ("--xla_dump_to=here", True, []),
        ("--xla_backend_extra_options=mine", False, []),
    ],
)
def test_the_compilers_flag_is_for_a_cpu_and_yields_to_the_users(
    monkeypatch, own, accelerator, added
):
    monkeypatch.setenv("XLA_FLAGS", own)
    monkeypatch.setattr(backend, "may_have_accelerator", lambda: accelerator)
    backend.tune_cpu_compiler()
    backend.tune_cpu_compiler()
    assert os.environ["XLA_FLAGS"].split() == [own, *added]


def test_the_installed_xla_takes_the_flag():
    program = "import jax; print(jax.lax.fori_loop(0, 9, lambda i, sum: sum + i, 0))"
    environment = os.environ | {"XLA_FLAGS": backend.CPU_COMPILER_FLAG}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True)
    assert (done.stdout, done.stderr) == (b"36\n", b"")
