"""Every step of a translation in one HTML file that needs nothing else."""
