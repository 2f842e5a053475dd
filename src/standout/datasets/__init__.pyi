from ._cohort import simulate as simulate
from ._demo import flu as flu
from ._demo import tissues as tissues
from ._panel import simulate_tissues as simulate_tissues
from ._plant import plant as plant
