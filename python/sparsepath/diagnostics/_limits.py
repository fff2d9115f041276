"""The one ceiling on how long a diagnostic may work."""

# Work is counted in the multiply-adds that a matrix product does in the same time.
WORK_LIMIT = 2e11


def require_affordable(work: float, task: str, advice: str) -> None:
    """Refuse, before starting, a `task` that would take more than several seconds."""
    if work > WORK_LIMIT:
        raise ValueError(
            f"{task} needs about {work:.1e} operations, and the limit is {WORK_LIMIT:.0e}: {advice}"
        )
