import jax
import pytest


@pytest.fixture(autouse=True, scope="module")
def crude_compiling():
    """These runs are so short that compiling is all that they cost."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAX_DISABLE_MOST_OPTIMIZATIONS", "true")
        jax.config.update("jax_disable_most_optimizations", True)
        yield
        jax.config.update("jax_disable_most_optimizations", False)
