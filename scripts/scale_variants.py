"""Time `io.read_variants` on a made-up whole genome, annotated or placed by a GTF, with its peak memory."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from xopen import xopen

import standout as so

N_VARIANTS, N_GENES, N_CHROMOSOMES = 5_000_000, 60_000, 20
TRANSCRIPTS, EXONS = 4, 7  # For each gene and transcript: about GENCODE's 3 million lines.
LENGTH = 150_000_000
HEADER = """##fileformat=VCFv4.2
##INFO=<ID=CSQ,Number=.,Type=String,Description="Format: Allele|Consequence|SYMBOL|Gene|Feature|gnomADe_AF">
##FORMAT=<ID=GT,Number=1,Type=String,Description="">
"""


def write_vcf(path: Path, annotated: bool) -> None:
    with xopen(path, "wt", compresslevel=1) as file:
        file.write(HEADER + "".join(f"##contig=<ID={name}>\n" for name in range(N_CHROMOSOMES)))
        file.write("#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tP1\n")
        for number in range(N_VARIANTS):
            chromosome, place = divmod(number * (LENGTH * N_CHROMOSOMES // N_VARIANTS), LENGTH)
            term, gene = "intron_variant" if number % 400 else "missense_variant", number // 100
            info = ",".join(f"T|{term}|S{gene}|G{gene}|T{t}|{number % 23 / 100}" for t in range(TRANSCRIPTS))
            info = f"CSQ={info}" if annotated else "."
            file.write(f"{chromosome}\t{place + 1 + number % 599}\t.\tC\tT\t.\tPASS\t{info}\tGT\t0/1\n")


def write_gtf(path: Path) -> None:
    with xopen(path, "wt", compresslevel=1) as file:
        for gene in range(N_GENES):
            chromosome, start = divmod(gene * (LENGTH * N_CHROMOSOMES // N_GENES), LENGTH)
            for transcript in range(TRANSCRIPTS):
                exons = [start + 1 + 3000 * exon + 20 * transcript for exon in range(EXONS)]
                rows = [("transcript", exons[0], exons[-1] + 99)]
                rows += [
                    (kind, at, at + 99) for at in exons for kind in ("exon", "CDS")[: 1 + (gene % 3 > 0)]
                ]
                names = f'gene_id "G{gene}"; transcript_id "T{gene}.{transcript}"; gene_name "S{gene}";'
                file.writelines(f"{chromosome}\t.\t{k}\t{a}\t{b}\t.\t+\t.\t{names}\n" for k, a, b in rows)


def measure(vcf: str, gtf: str | None = None) -> None:
    start = time.process_time()
    rows = len(so.io.read_variants(vcf, gtf=gtf))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    seconds = time.process_time() - start
    print(f"{'placed' if gtf else 'annotated'}: {rows:,} rows, {seconds:.0f} s, {peak:.0f} MB")


if __name__ == "__main__" and len(sys.argv) > 1:
    measure(*sys.argv[1:])
elif __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        vcf, gtf = Path(folder, "genome.vcf.gz"), Path(folder, "genes.gtf.gz")
        write_vcf(vcf, annotated=True)
        subprocess.run([sys.executable, __file__, vcf], check=True)
        write_vcf(vcf, annotated=False)
        write_gtf(gtf)
        subprocess.run([sys.executable, __file__, vcf, gtf], check=True)
