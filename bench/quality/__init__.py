"""The default estimators' models beside their peers': ``python -m bench.quality --help``."""
