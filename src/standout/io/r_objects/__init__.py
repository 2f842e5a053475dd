"""What R's objects mean, whether they lie in a file or in a running R. `standout.r` shares this."""
