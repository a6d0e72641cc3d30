"""Composes conf/ with Hydra, and hands frozen, validated settings inward."""
