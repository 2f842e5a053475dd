"""From a parsed table to AnnData: which cells are values, names and annotations.

`reading` tries the named formats, then `long`, then `wide`. Each returns a `matrix.Matrix`. A wide table is
settled in three steps: `orientation` says which way it lies, `measures` picks one of several columns for each
sample, and `rule` weighs `name_signs` against `value_signs` to set aside what is not expression.
"""
