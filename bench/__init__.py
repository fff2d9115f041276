"""Benchmarks of sparsepath beside its peers: ``python -m bench --help``.

Every ``cases_*.py`` here adds the rows in its list ``CASES`` to the main table.
"""
