import jax
import numpy as np

from arl.gelu import gelu


def test_it_is_the_usual_gelu_however_large_the_input():
    x = np.float32([*np.linspace(-8, 8, 16_001), -1e30, -1e4, 0, 1e-20, 1e4, 1e30])
    exact = np.float64(x)
    tanh = np.tanh(np.sqrt(2 / np.pi) * (exact + 0.044715 * exact**3))
    slope = np.sqrt(2 / np.pi) * (1 + 3 * 0.044715 * exact**2)
    values, changes = jax.jit(jax.vmap(jax.value_and_grad(gelu)))(x)
    for each in (values, jax.jit(gelu)(x)):
        assert np.all(np.abs(each - exact * (1 + tanh) / 2) <= 5e-6 * np.abs(exact))
    assert not np.any([values[x < -5], changes[x < -5]])  # Adam would magnify any rest
    np.testing.assert_allclose(changes, (1 + tanh + exact * (1 - tanh**2) * slope) / 2, atol=1e-4)
