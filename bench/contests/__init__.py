"""Each solver paired with its peers, for any data: the table and the grid share these.

Peers get their best conditions, prepared outside the timing: unit columns, column-major copies,
and a Gram mode wherever it can win. Like the library, they must leave their input intact.
"""
