from ._write import write as write
