"""Decoding the files that R saves, without R."""
