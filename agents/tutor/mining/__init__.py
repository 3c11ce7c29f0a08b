"""Exact mining of sequential rules.

X ⇒ Y has disjoint, unordered sides, and holds in a sequence where all of X comes strictly before
all of Y. Index a `database.Database` once, then give `miner.mine` many a `query.Query`. Nothing is
imported here, so that a query can be built without loading numba.
"""
