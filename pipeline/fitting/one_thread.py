"""JAX on one thread in a fit's workers: a small likelihood is done sooner than it is handed on."""

import os


def use_one_thread() -> None:
    """Ready a new worker. The settings last as long as the process, so they never go in a user's
    own, nor in a worker that may train a network, whose sums they would reorder.
    """
    os.environ["PJRT_NPROC"] = "1"
    import jax

    jax.config.update("jax_cpu_enable_async_dispatch", False)
