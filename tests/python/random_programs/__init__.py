"""Seeded random StableHLO programs, each with the answer that NumPy gives. `python -m random_programs` runs them."""
