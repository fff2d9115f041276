"""Sparse recovery."""
