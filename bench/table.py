"""Markdown tables of measurements."""

COLUMNS = ["Problem", "sparsepath", "Peers", "Ratio", "Target", "Sweeps (X + sketch)", "Memory"]


def print_row(cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(columns):
    print()
    print_row(columns)
    print_row(["---"] * len(columns))


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= 0.9995 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def megabytes(count):
    return f"{count / 1e6:.1f} MB"


def speed_cells(row):
    """The cells of a `Measurement` under `COLUMNS`."""
    by_speed = sorted(row.peer_seconds.items(), key=lambda item: item[1])
    peers = [f"{name} {duration(seconds)}" for name, seconds in by_speed]
    peers += [f"**{name} disagrees** ({why})" for name, why in row.disagreements.items()]
    target = ""
    if row.case.target is not None:
        met = row.ratio is not None and row.ratio >= row.case.target
        target = f"{row.case.target:g}x" + ("" if met else " **missed**")
    memory = megabytes(row.extra_bytes)
    if row.x_bytes is not None and row.x_bytes >= 1e7:  # below that, pages and stacks dominate
        memory += f" ({row.extra_bytes / row.x_bytes:.0%} of X)"
    return [
        row.case.name,
        duration(row.seconds),
        "; ".join(peers),
        "none" if row.ratio is None else f"{row.ratio:.2f}x",
        target,
        "" if row.work is None else "{:.1f} + {:.1f}".format(*row.work),
        memory,
    ]
