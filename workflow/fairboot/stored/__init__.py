"""The files that steps hand to one another."""
