import gc


def collect_less() -> None:
    """For a process that has loaded its code. A full collection would walk all of that, and pause for about 90 ms."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(10_000)
