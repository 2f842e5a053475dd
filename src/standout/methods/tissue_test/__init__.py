"""The recommended tissue test: the margin test with replicates, and the spread test without.

docs/tissue-test.md gives the mathematics.
"""
