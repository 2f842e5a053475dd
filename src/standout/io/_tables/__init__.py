"""From a parsed table to AnnData: which cells are values, names and annotations."""
