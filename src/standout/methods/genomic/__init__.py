"""What explains a hit: sex, copy number, a shared programme; and cases against controls."""
