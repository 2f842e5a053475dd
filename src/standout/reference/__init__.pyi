from ._file import Reference as Reference
from ._file import read as read
from ._file import write as write
from ._fit import fit as fit
