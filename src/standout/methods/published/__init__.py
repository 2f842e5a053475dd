"""The methods of Ernst et al. (2008) and Kadota et al. (2007), as published."""
