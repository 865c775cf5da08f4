"""Deterministic saddle functions, and solvers that certify their answers."""
