"""Pagavino and Zotter (2025). Equation and figure numbers are theirs."""
