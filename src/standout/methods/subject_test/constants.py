"""The subject test's constants, each with its reason. Those of the sample checks close the list."""

# Design
FEWEST_REFERENCE = 3  # Subjects in a region: one to test, and two to show a spread.
ROUNDING = 1e-6  # A singular value below this share of the largest is zero.
FEWEST_GENES = 100  # Below this, genes say too little about a sample as a whole, or about one another.
MOST_SD = 3.0  # What is learnt across genes counts a residual up to this, so that outliers do not sway it.
MOST_NOISE_SD = 6.0  # A sample's noise counts its residuals in full up to this, and its outliers not at all.

# Counts, and values near a floor
PSEUDOCOUNT = 0.5  # Reads added to observed and expected counts, so that a zero has a finite fold change.
COUNT_SHIFT = 2.0  # Reads added before the logarithm that predictions use, which tames near-zero counts.
LEAST_SHIFT = 1.0  # That shift is for a usual depth. In a shallow sample it is at least so many reads.
ERRATIC_VARIANCE = 1.0  # In log2. A count tells of a variance this large once its own noise is below it.
CLEAR_READS = 10.0  # Fewer are mostly counting noise, and say little about hidden factors.
SILENT_SD = 2.0  # Where a gene is all but off, a value within this is as silent as everyone's.
REAL_LOSSES = 10  # So many lone absences far above the detection limit pass as real. More are dropouts.

# Hidden factors
POOL_SAMPLES = 320  # Regions share their factors up to this many samples. Larger ones can stand alone.
MOST_FACTORS = 256  # In a pool. It bounds a saved reference at about 1 kB for each gene.
GENES_PER_FACTOR = 8  # With fewer, factors fit single genes, and absorb their outliers.
FACTOR_EDGE = 1.1  # A factor's eigenvalue exceeds the largest of pure noise by this much.

# Outliers in the reference. Chances are for one gene, and SDs are those of the other subjects.
MOST_CARRIERS = 1 / 3  # Of the subjects. What is commoner is ordinary.
GAP_SD = 1.5  # Between a group and the rest. Without a gap, it is the end of a heavy tail.
LONE_GAP_SD = 3.0  # For carriers where subjects have one region, so that no other can bear them out.
SUSPECT_CHANCE = 0.05  # Suspects predict nobody. A mistake costs little.
CARRIER_CHANCE, CARRIER_SD = 0.01, 5.0  # Carriers leave the variance too, so they must lie far out.

# How far a gene's or a sample's own estimate is drawn towards the typical one
FIRST_PRIOR_DF = 2.0  # For variances, until their trend has been learnt.
MOST_PRIOR_DF = 400.0  # And then at most.
# For a sample's noise: its level, and its four slopes.
NOISE_PRIOR_GENES = (20.0, 200.0, 200.0, 200.0, 200.0)
CORRELATION_PRIOR_SUBJECTS = 10.0  # For a gene's correlation between regions.

# Newcomers
BATCH_NOISE = 2**0.5  # Cases are one batch if predicting them from one another lowers their noise this much.

# Hits
HALVING_SD = 3.0  # In the FDR, a gene counts by the chance that a halving of it lies this far out,
LEAST_WEIGHT = 0.1  # but by at least this.
SUPPORT_SD = 1.5  # A region this far out supports a hit.
LIKE_CARRIERS = 2 / 3  # A subject with this share of the known carriers' change is tested as one of them.
CROWD_SHARE, FEWEST_CROWD = 0.04, 3  # So many others with half a hit's change make it a common variant.
CROWD_SD = 4.0  # If they lie this far outside the bulk.
LOSS_ODDS = 5.0  # Most lesions lower expression. This orders the hits, and changes no call.
ORDINARY_TAIL = 3.0  # Likewise the power of the score by which real tissue's ordinary variation thins out.
POWER = 0.8  # For the detectable fold.

# Sample checks
FAR_FEWER_READS = 10.0  # Times.
COPY_DISTANCE, MOST_COPIES = 0.35, 3  # A share of the distance between subjects, and the names of one sample.
ODD_SCORE = 3.0  # Times the usual noise.
WILD_SD, WILD_SHARE, FEWEST_WILD = 4.0, 0.025, 120  # More wild genes than any lesion explains.
SWAP_SD, MUTUAL_SWAP_SD = 5.0, 2.0  # A match beyond chance; two samples that name each other need less.
