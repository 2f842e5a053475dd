"""The subject test on an AnnData object: its rows, its references, and its run over blocks of genes."""
