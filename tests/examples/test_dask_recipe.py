"""The recipe in docs/batches.md, taken from the page, on two worker processes."""

import re
from pathlib import Path

import dask.array
import distributed
import numpy as np

import sparsepath

PAGE = Path(__file__).parents[2] / "docs" / "batches.md"


def test_recipe_gives_the_local_codes_and_uses_both_workers(tmp_path):
    recipe = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[-1]
    namespace = {"sparsepath": sparsepath}
    exec(recipe, namespace)
    rng = np.random.default_rng(0)
    X, Y = rng.standard_normal((32, 96)), rng.standard_normal((32, 2003))

    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=str(tmp_path),
        ) as cluster,
        distributed.Client(cluster) as client,
        distributed.get_task_stream(client) as stream,
    ):
        blocks = dask.array.from_array(Y, chunks=(16, 100))
        for some in [blocks[:, :200]] * 15 + [blocks]:  # the same dictionary, again and again
            codes = namespace["code_on_cluster"](client, X, some, n_nonzero_coefs=5)

    expected = sparsepath.omp(X, Y, n_nonzero_coefs=5).coef
    assert codes.nnz == 5 * 2003
    np.testing.assert_allclose(codes.toarray(), expected.toarray(), atol=1e-12)
    assert len({task["worker"] for task in stream.data if "omp" in str(task["key"])}) == 2
