"""The methods that the two papers, and practice today, compare with."""
