from ._annotate import annotate as annotate
from ._cells import holds_cells as holds_cells
from ._pseudobulk import pseudobulk as pseudobulk
