from ._crosscheck import crosscheck as crosscheck
from ._from_bioconductor import from_bioconductor as from_bioconductor
from ._to_bioconductor import serialise as serialise
from ._to_bioconductor import to_bioconductor as to_bioconductor
