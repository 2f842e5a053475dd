from ._atomic import publishing as publishing
from ._atomic import replacing as replacing
from ._gene_list import read_names as read_names
from ._read import read as read
from ._stores.reading import stored_bytes as stored_bytes
from ._tsv import write_table as write_table
from ._write import write as write
