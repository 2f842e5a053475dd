"""From a table of cells to AnnData: which cells are values, names and annotations."""
