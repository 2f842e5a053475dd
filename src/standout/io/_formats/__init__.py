"""Formats that are known by their header, one in each file."""
