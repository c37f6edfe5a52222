"""What an accelerator would run, tried on a CPU."""

import jax


def lowered_for_accelerators(jitted, *arguments):
    """The program's text. Exporting fails where there is a host callback."""
    text = jax.export.export(jitted, platforms=("cuda", "tpu"))(*arguments).mlir_module()
    assert "callback" not in text
    return text
