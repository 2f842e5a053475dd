"""Files that hold one sample each, as aligners and quantifiers write them."""
