"""Generators of the studies' tables."""
