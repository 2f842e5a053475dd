"""From the bytes of a file to a `Table` of cells, whose meaning is left to `_tables` and `_formats`.

`text` gives UTF-8, `lines` splits it into rows, and `layout` finds the header among the first of them.
`delimited`, `excel` and `typed` then each build the Table for their kind of file.
"""
