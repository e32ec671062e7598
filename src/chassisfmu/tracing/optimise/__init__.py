"""Rewriting kernels so that they run faster."""
