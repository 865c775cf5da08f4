"""Kernels, their cache, and what they may call."""
