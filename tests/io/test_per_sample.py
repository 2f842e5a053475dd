import gzip
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import standout as so
from standout.model import reading

RNG = np.random.default_rng(5)
SAMPLES = ["P1", "P2", "P3"]
GENES = [f"ENSG{number:011}.2" for number in range(30)]
TRANSCRIPTS = [f"ENST{number:011}.4" for number in range(60)]
TX2GENE = pd.Series(np.repeat(GENES, 2), TRANSCRIPTS)
READS = RNG.gamma(2, 200, (3, 60)).round(3)
READS[0, :2] = READS[:, 2:4] = 0
LENGTHS = RNG.uniform(200, 4000, (3, 60)).round(1)
TPM = (1e6 * READS / LENGTHS / (READS / LENGTHS).sum(axis=1, keepdims=True)).round(5)
SUMS = READS.reshape(3, 30, 2).sum(axis=2)
COUNTS = SUMS.round().astype(int)
STAR_TALLIES = [[name, 7, 7, 7] for name in ("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous")]


def lines(*rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def salmon(i, names=TRANSCRIPTS):
    rows = zip(names, LENGTHS[i] + 150, LENGTHS[i], TPM[i], READS[i], strict=True)
    return lines(["Name", "Length", "EffectiveLength", "TPM", "NumReads"], *rows)


def kallisto(i):
    rows = zip(TRANSCRIPTS, LENGTHS[i] + 150, LENGTHS[i], READS[i], TPM[i], strict=True)
    return lines(["target_id", "length", "eff_length", "est_counts", "tpm"], *rows)


def rsem_isoforms(i):
    rows = zip(TRANSCRIPTS, TX2GENE, LENGTHS[i], LENGTHS[i], READS[i], TPM[i], TPM[i] / 2, strict=True)
    return lines(
        ["transcript_id", "gene_id", "length", "effective_length", "expected_count", "TPM", "FPKM"], *rows
    )


def rsem(i):
    rows = ([gene, "a,b", 900, 700, count, 1.5, 0.5] for gene, count in zip(GENES, COUNTS[i], strict=True))
    return lines(
        ["gene_id", "transcript_id(s)", "length", "effective_length", "expected_count", "TPM", "FPKM"], *rows
    )


def star(i, forward=0.5):
    on_first = (COUNTS[i] * forward).astype(int)
    return lines(*STAR_TALLIES, *zip(GENES, COUNTS[i], on_first, COUNTS[i] - on_first, strict=True))


def gdc(i):
    header = "gene_id gene_name gene_type unstranded stranded_first stranded_second tpm_unstranded"
    rows = ([g, "ABC", "lncRNA", n, n // 2, n // 2, 1.5, 1, 2] for g, n in zip(GENES, COUNTS[i], strict=True))
    tallies = ([name, "", "", *counts, "", "", ""] for name, *counts in STAR_TALLIES)
    header = [*header.split(), "fpkm_unstranded", "fpkm_uq_unstranded"]
    return lines(["# gene-model: GENCODE v36"], header, *tallies, *rows)


def htseq(i):
    return lines(*zip(GENES, COUNTS[i], strict=True), ["__no_feature", 9], ["__ambiguous", 9])


def htseq_with_names(i):
    return lines(*([g, "ABC", n] for g, n in zip(GENES, COUNTS[i], strict=True)), ["__no_feature", "", 9])


def featurecounts(i):
    rows = (
        [gene, "1;1", "5;9", "7;20", "+;+", 15, count] for gene, count in zip(GENES, COUNTS[i], strict=True)
    )
    return lines(
        ["# Program:featureCounts"], ["Geneid", "Chr", "Start", "End", "Strand", "Length", "x.bam"], *rows
    )


def two_columns(i):
    return lines(["gene", SAMPLES[i]], *zip(GENES, COUNTS[i], strict=True))


@pytest.fixture
def folder(tmp_path):
    def write(name, text_of, samples=SAMPLES):
        for i, sample in enumerate(samples):
            path = tmp_path / "run" / name.format(sample)
            path.parent.mkdir(parents=True, exist_ok=True)
            data = text_of(i).encode()
            path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return tmp_path / "run"

    return write


@pytest.mark.parametrize(
    ("name", "text_of"),
    [
        ("{}.genes.results", rsem),
        ("{}_ReadsPerGene.out.tab", star),
        ("{}ReadsPerGene.out.tab.gz", star),
        ("{}/star/ReadsPerGene.out.tab", star),
        ("{0}/{0}.rna_seq.augmented_star_gene_counts.tsv", gdc),
        ("{}.htseq.counts.gz", htseq),
        ("{}_counts.txt", htseq_with_names),
        ("{}.featureCounts.txt", featurecounts),
        ("{}.tsv", two_columns),
        ("{}.tab", lambda i: star(i).replace("\t", " \t") + "Total\t9\t9\t9\n"),
        ("{}.csv", lambda i: "\ufeff" + htseq(i).replace("\t", ",").replace("\n", "\r\n") + "\r\n"),
    ],
)
def test_a_folder_a_pattern_and_a_list_give_the_same_counts(folder, name, text_of):
    run = folder(name, text_of)
    files = [run / name.format(sample) for sample in SAMPLES]
    for given in (run, str(run / name.format("*")), files):
        adata = so.read(given)
        assert (list(adata.obs_names), list(adata.var_names)) == (SAMPLES, GENES)
        np.testing.assert_array_equal(adata.X, COUNTS)


@pytest.mark.parametrize("text_of", [rsem, star, gdc, htseq])
def test_one_file_is_one_sample(folder, text_of):
    adata = so.read(folder("{}.txt", text_of) / "P2.txt")
    assert list(adata.obs_names) == ["P2"]
    np.testing.assert_array_equal(adata.X, COUNTS[1:2])


@pytest.mark.parametrize(
    ("shares", "used"),
    [
        ((0.03, 0.05, 0.1), ("reverse",) * 3),
        ((0.97, 0.9, 0.05), ("forward", "forward", "reverse")),
        ((0.03, 0.5, 0.03), ("unstranded",) * 3),
    ],
)
def test_the_strand_suits_all_libraries(folder, shares, used):
    run = folder("{}_ReadsPerGene.out.tab", lambda i: star(i, shares[i]))
    adata = so.read(run)
    for row, strand in enumerate(used):
        np.testing.assert_array_equal(adata.X[row], so.read(run, measure=strand).X[row])
    assert adata.X.sum() > 0.89 * COUNTS.sum()
    assert adata.obs["strand"].iloc[2] == "reverse"


def test_another_measure_by_our_name_or_the_files(folder):
    run = folder("{}.tsv", gdc)
    for measure in ("TPM", "tpm_unstranded"):
        adata = so.read(run, measure=measure)
        assert (adata.X == 1.5).all()
        assert reading.fact(adata, "scale") == "linear"
    with pytest.raises(so.StandoutError, match=r"no measure 'rpkm'.*'fpkm'"):
        so.read(run, measure="rpkm")


def tables(tmp_path):
    yield TX2GENE.to_dict()
    yield TX2GENE.reset_index()
    plain = TX2GENE.rename(lambda name: name[:-2]).reset_index()
    for number, text in enumerate(
        [plain.to_csv(), plain.iloc[:, ::-1].to_csv(sep="\t", header=False, index=False)]
    ):
        (tmp_path / f"{number}.txt").write_text(text)
        yield tmp_path / f"{number}.txt"
    exons = (
        ["1", ".", "exon", 1, 9, ".", "+", ".", f'gene_id "{g}"; transcript_id "{t}";']
        for t, g in TX2GENE.items()
    )
    (tmp_path / "genes.gtf").write_text(lines(*exons))
    yield tmp_path / "genes.gtf"


@pytest.mark.parametrize(("name", "text_of"), [("{}_quant/quant.sf", salmon), ("{}/abundance.tsv", kallisto)])
def test_transcripts_are_summed_to_genes(folder, tmp_path, name, text_of):
    run = folder(name, text_of)
    for tx2gene in tables(tmp_path):
        adata = so.read(run, tx2gene=tx2gene)
        assert (list(adata.obs_names), list(adata.var_names)) == (SAMPLES, GENES)
        np.testing.assert_allclose(adata.X, SUMS)
        assert reading.fact(adata, "scale") == "counts"


def test_files_that_name_the_genes_need_no_table(folder):
    names = [f"{t}|{g}|-|-|ABC-201|ABC|900|lncRNA|" for t, g in TX2GENE.items()]
    run = folder("salmon/{}/quant.sf", lambda i: salmon(i, names))
    folder("rsem/{}.isoforms.results", rsem_isoforms)
    for adata in (so.read(run / "salmon"), so.read(run / "salmon", tx2gene=TX2GENE), so.read(run / "rsem")):
        assert list(adata.var_names) == GENES
        np.testing.assert_allclose(adata.X, SUMS)


def test_without_a_table_the_rows_stay_transcripts(folder, caplog):
    np.testing.assert_allclose(so.read(folder("{}/quant.sf", salmon)).X, READS)
    assert "tx2gene=" in caplog.text


def test_transcripts_without_a_gene_are_recorded_and_a_wrong_table_stops(folder):
    run = folder("{}/quant.sf", salmon)
    assert reading.left_out(so.read(run, tx2gene=TX2GENE[3:]))[0].names == TRANSCRIPTS[:3]
    with pytest.raises(so.StandoutError, match="Only 5 of the 60 transcripts"):
        so.read(run, tx2gene=TX2GENE[:5])
    with pytest.raises(so.StandoutError, match="more than one gene"):
        so.read(run, tx2gene=pd.concat([TX2GENE, pd.Series({TRANSCRIPTS[0]: "other"})]))


def test_every_measure_equals_tximports(folder, tmp_path):
    if (
        not shutil.which("Rscript")
        or subprocess.run(["Rscript", "-e", "library(tximport)"], check=False).returncode
    ):
        pytest.skip("tximport is not installed.")
    run = folder("{}/quant.sf", salmon)
    TX2GENE.to_csv(tmp_path / "tx2gene.csv")
    script = """
        get <- function(...) tximport::tximport(Sys.glob("run/*/quant.sf"), "salmon",
          tx2gene = read.csv("tx2gene.csv"), dropInfReps = TRUE, ...)
        write.csv(get()$counts, "counts.csv"); write.csv(get()$abundance, "tpm.csv")
        write.csv(get(countsFromAbundance = "lengthScaledTPM")$counts, "lengthScaledTPM.csv")"""
    subprocess.run(["Rscript", "-e", script], cwd=tmp_path, check=True, capture_output=True)
    for measure in ("counts", "tpm", "lengthScaledTPM"):
        ours = so.read(run, tx2gene=tmp_path / "tx2gene.csv", measure=measure)
        np.testing.assert_allclose(
            ours.X.T, pd.read_csv(tmp_path / f"{measure}.csv", index_col=0), rtol=1e-10
        )


def test_a_folder_gives_genes_rather_than_transcripts_and_skips_other_files(folder):
    run = folder("{}.genes.results", rsem)
    folder("{}.isoforms.results", rsem_isoforms)
    (run / "README.txt").write_text("Run on a Tuesday.\n")
    (run / "samples.csv").write_text("sample,subject\nP3,c\nP1,a\nP2,b\n")
    adata = so.read(run, samples=run / "samples.csv")
    np.testing.assert_array_equal(adata.X, COUNTS)
    assert list(adata.obs["subject"]) == ["a", "b", "c"]


def test_gdcs_sample_sheet_lists_file_names(folder):
    run = folder("id-{0}/{0}.rna_seq.augmented_star_gene_counts.tsv", gdc)
    names = [f"{sample}.rna_seq.augmented_star_gene_counts.tsv" for sample in SAMPLES]
    sheet = pd.DataFrame({"File ID": list("xyz"), "File Name": names[::-1], "Case ID": list("cba")})
    assert list(so.read(run, samples=sheet).obs["Case ID"]) == ["a", "b", "c"]


def test_rows_in_another_order_are_matched_by_name(folder):
    run = folder("{}.txt", lambda i: lines(*list(zip(GENES, COUNTS[i], strict=True))[:: -1 if i else 1]))
    np.testing.assert_array_equal(so.read(run).X, COUNTS)


def test_distinct_headers_name_the_samples(folder):
    run = folder("{}.tsv", two_columns, ["a", "b", "c"])
    assert list(so.read(run).obs_names) == SAMPLES
    assert list(so.read(run / "b.tsv").obs_names) == ["P2"]


def test_files_in_two_folders_have_those_as_sources(folder):
    folder("ours/{}_ReadsPerGene.out.tab", star)
    run = folder("public/{}_ReadsPerGene.out.tab", star, ["C1", "C2"])
    for given in (run, [run / "ours", run / "public"]):
        assert list(so.read(given).obs["source"]) == ["ours"] * 3 + ["public"] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty, damaged"),
        (salmon(1)[:-9], "cut short"),
        (salmon(1).rsplit("ENST", 1)[0], "59 rows differ"),
    ],
    ids=["empty", "cut in a line", "cut between lines"],
)
def test_a_damaged_file_is_named(folder, text, message):
    run = folder("{}/quant.sf", salmon)
    (run / "P2" / "quant.sf").write_text(text)
    with pytest.raises(so.StandoutError, match=f"P2.*{message}"):
        so.read(run)


def test_a_folder_of_two_programs_names_a_pattern_that_works(folder):
    folder("{}.genes.results", rsem)
    with pytest.raises(so.StandoutError, match="files of 'RSEM', 'STAR'") as error:
        so.read(folder("{}_ReadsPerGene.out.tab", star))
    assert so.read(str(error.value).split("'")[-2]).shape == (3, 30)


def test_nothing_to_read(tmp_path):
    for given, message in (
        (tmp_path, "a folder with no"),
        (tmp_path / "*.sf", "no file matches"),
        ([], "no input"),
    ):
        with pytest.raises(so.StandoutError, match=message):
            so.read(given)


def test_htseq_with_several_attributes(tmp_path):
    for number in (1, 2):
        rows = [f"g{i}\tname{i}\tchrI\t{i * number}\n" for i in range(30)]
        (tmp_path / f"P{number}.tsv").write_text("".join(rows) + "__no_feature\t\t\t7\n")
    np.testing.assert_array_equal(so.read(tmp_path).X, np.outer([1, 2], range(30)))


def test_featurecounts_with_extra_attributes(tmp_path):
    for number in (1, 2):
        header = f"Geneid\tChr\tStart\tEnd\tStrand\tLength\tgene_name\tP{number}.bam\n"
        rows = [f"g{i}\t1\t5\t9\t+\t5\tname{i}\t{i * number}\n" for i in range(30)]
        (tmp_path / f"P{number}.txt").write_text(header + "".join(rows))
    np.testing.assert_array_equal(so.read(tmp_path).X, np.outer([1, 2], range(30)))
