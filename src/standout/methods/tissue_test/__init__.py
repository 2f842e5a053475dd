"""The recommended tissue test."""
