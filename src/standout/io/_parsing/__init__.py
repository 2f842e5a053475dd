"""From the bytes of a text file or workbook to rows and columns of cells."""
