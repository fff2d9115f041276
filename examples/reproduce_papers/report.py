"""Where the experiments put their tables and figures."""

from contextlib import contextmanager

import matplotlib.pyplot as plt
from tqdm import tqdm


class Report:
    def __init__(self, directory, quick):
        directory.mkdir(parents=True, exist_ok=True)
        self.directory, self.quick = directory, quick
        self.tables = []

    def repetitions(self, count):
        """`count`, or a hundredth of it in a quick run."""
        return max(count // 100, 2) if self.quick else count

    def seeds(self, count, label):
        """The seeds 0, 1, ... of the repetitions, with a progress bar."""
        return tqdm(range(self.repetitions(count)), desc=label, leave=False)

    def table(self, title, header, rows):
        lines = [header, ["---"] * len(header), *rows]
        body = "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
        self.tables.append(f"## {title}\n\n{body}\n")
        tqdm.write(self.tables[-1])
        (self.directory / "tables.md").write_text("\n".join(self.tables), encoding="utf-8")

    @contextmanager
    def figure(self, name, *grid, size, **options):
        figure, axes = plt.subplots(*grid, figsize=size, layout="constrained", **options)
        yield axes
        figure.savefig(self.directory / f"{name}.png", dpi=90)
        plt.close(figure)
