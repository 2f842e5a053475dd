"""The recommended subject test, in three steps. docs/subject-test.md has the mathematics.

`training` learns what genes share, and `fit` gives each gene's parameters: together, the reference.
`score` judges samples against it, whether they are its members or newcomers. `decide` makes the calls.
"""
