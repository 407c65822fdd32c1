"""Compares the reference scheduler with real Slurm on random sites and traces."""
