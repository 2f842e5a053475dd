import gzip

import numpy as np
import pytest
from click.testing import CliRunner

import standout as so
from standout.cli import main
from standout.errors import StandoutError

cyvcf2 = pytest.importorskip("cyvcf2")

CSQ = (
    '##INFO=<ID=CSQ,Number=.,Type=String,Description="Consequence annotations from Ensembl VEP. '
    'Format: Allele|Consequence|SYMBOL|Gene|Feature|HGVSp|CANONICAL|gnomADe_AF|gnomADe_FIN_AF">'
)
ANN = (
    "##INFO=<ID=ANN,Number=.,Type=String,Description=\"Functional annotations: 'Allele | Annotation | "
    "Annotation_Impact | Gene_Name | Gene_ID | Feature_Type | Feature_ID | Transcript_BioType | Rank | "
    "HGVS.c | HGVS.p | ERRORS / WARNINGS / INFO' \">"
)
HEADER = """##fileformat=VCFv4.2
##contig=<ID=chr1,length=100000>
##contig=<ID=chrX,length=100000>
##FILTER=<ID=low,Description="">
##INFO=<ID=AF,Number=A,Type=Float,Description="">
##INFO=<ID=END,Number=1,Type=Integer,Description="">
##INFO=<ID=SVLEN,Number=A,Type=Integer,Description="">
##FORMAT=<ID=GT,Number=1,Type=String,Description="">
##FORMAT=<ID=GQ,Number=1,Type=Integer,Description="">
##FORMAT=<ID=CN,Number=1,Type=Integer,Description="">
##FORMAT=<ID=FT,Number=1,Type=String,Description="">
"""


def vcf(folder, records, *, info=CSQ, samples="P1 P2", name="a.vcf"):
    """Each record is chromosome, position, REF, ALT, FILTER, INFO, FORMAT and the samples, between spaces."""
    columns = "#CHROM POS ID REF ALT QUAL FILTER INFO" + (samples and f" FORMAT {samples}")
    lines = [columns.split()]
    lines += [[*r[:2], ".", *r[2:4], ".", *r[4:]] for r in map(str.split, records)]
    (path := folder / name).write_text(
        HEADER + (info and info + "\n") + "".join("\t".join(x) + "\n" for x in lines)
    )
    return path


def brief(table, columns="subject symbol direction zygosity"):
    return [" ".join(row).strip() for row in table[columns.split()].to_numpy()]


EXOME = [
    "chr1 10 C T PASS AF=0.75;CSQ=T|intron_variant|A|E1|t0||||,T|stop_gained|A|E1|t1||||,"
    "T|stop_gained&splice_region_variant|A|E1|t2|p:p.Q3*|YES|1e-05|0.03 GT:GQ 0/1:99 1|1:.",
    "chr1 20 C T low CSQ=T|stop_gained|FAILED|E2||||| GT 0/1 0/1",
    "chr1 30 C T . CSQ=T|stop_gained|COMMON|E3||||0.001&0.2| GT 0/1 0/1",
    "chr1 40 C T . CSQ=T|synonymous_variant|SILENT|E4||||| GT 0/1 0/1",
    "chr1 50 C T . CSQ=T|stop_gained|WEAK|E5||||| GT:GQ:FT 0/1:5:PASS 0/1:99:low",
    "chr1 60 CA C,CAA,TA . CSQ=C|frameshift_variant|B|E6|||||,CAA|synonymous_variant|B|E6|||||,"
    "TA|missense_variant|B|E6||||| GT 2/3 1/2",
    "chr1 70 CA C,CAA . CSQ=-|frameshift_variant|C|E7||||0.5|,AA|frameshift_variant|C|E7||||| GT 0/1 0/2",
    "chr1 80 C G . CSQ=T|stop_gained|SPLIT|E8|||||,G|synonymous_variant|SPLIT|E8||||| GT 0/1 ./.",
    "chrX 90 G A,* . CSQ=A|splice_donor_variant|D|E9||||| GT 1 0/2",
]
FOUND = [
    "P1 A down heterozygous",
    "P1 B  heterozygous",
    "P1 D down hemizygous",
    "P2 A down homozygous",
    "P2 B down heterozygous",
    "P2 C down heterozygous",
]


@pytest.mark.parametrize("mode", ["w", "wz", "wb", "gzip", "windows"])
def test_the_default_filters_in_every_encoding(mode, tmp_path):
    source, path = vcf(tmp_path, EXOME), tmp_path / "exome.data"
    if mode == "gzip":
        path.write_bytes(gzip.compress(source.read_bytes()))
    elif mode == "windows":
        path.write_bytes(source.read_bytes().replace(b"\n", b"\r\n"))
    else:
        reader = cyvcf2.VCF(str(source))
        writer = cyvcf2.Writer(str(path), reader, mode=mode)
        for record in reader:
            writer.write_record(record)
        writer.close()
    table = so.io.read_variants(path)
    assert brief(table) == FOUND
    first = table.iloc[0]
    assert (
        brief(table, "gene variant consequence transcript hgvs")[0] == "E1 chr1:10 C>T stop_gained t2 p.Q3*"
    )
    assert first["frequency"] == 1e-5 and np.isnan(table["frequency"][1])


@pytest.mark.parametrize(
    ("options", "gained"),
    [
        ({"passing": False}, {"FAILED", "WEAK"}),
        ({"max_frequency": 1}, {"COMMON"}),
        ({"min_quality": 0}, {"WEAK"}),
        ({"consequences": ["damaging", "synonymous_variant"]}, {"SILENT", "SPLIT"}),
    ],
)
def test_each_filter_can_be_lifted(options, gained, tmp_path):
    assert set(so.io.read_variants(vcf(tmp_path, EXOME), **options)["symbol"]) - set("ABCD") == gained


def test_frequencies_in_info_belong_to_their_allele(tmp_path):
    info = ANN + '\n##INFO=<ID=gnomAD_AF,Number=A,Type=Float,Description="">'
    records = ["chr1 10 C T,G . gnomAD_AF=0.3,0.01;ANN=T|stop_gained||A|E1,G|stop_gained||A|E1 GT 0/1 0/2"]
    path = vcf(tmp_path, records, info=info)
    assert brief(so.io.read_variants(path), "subject variant") == ["P2 chr1:10 C>G"]
    with pytest.raises(StandoutError, match="no field 'other'"):
        so.io.read_variants(path, frequency_field="other")


def test_deletions_and_duplications_by_vep(tmp_path):
    records = [
        "chr1 10 N <DEL> . END=900;CSQ=deletion|transcript_ablation|A|E1,deletion|upstream_gene_variant|U|E0,"
        "deletion|coding_sequence_variant&intron_variant&feature_truncation|B|E2,"
        "deletion|intron_variant&feature_truncation|I|E3 GT 0/1 0/0",
        "chr1 20 N <DUP:TANDEM> . END=900;CSQ=duplication|transcript_amplification|C|E4,"
        "duplication|coding_sequence_variant&intron_variant|D|E5 GT:CN ./.:2 ./.:3",
    ]
    table = so.io.read_variants(vcf(tmp_path, records))
    assert brief(table, "subject symbol direction consequence variant") == [
        "P1 A down transcript_ablation chr1:11-900 del",
        "P1 B down exon_loss_variant chr1:11-900 del",
        "P2 C up transcript_amplification chr1:21-900 dup",
        "P2 D  partial_duplication chr1:21-900 dup",
    ]


def test_snpeff(tmp_path):
    records = [
        "chr1 5 CA C . ANN=C|frameshift_variant|HIGH|F|E0|transcript|t||1/2|c.3del|p.M1fs| GT 1/1",
        "chr1 10 N <DEL> . END=900;ANN=<DEL>|feature_ablation|HIGH|A&B|E1&E2|gene_variant|E1||||| GT 0/1",
        "chr1 20 N <DUP> . END=900;ANN=<DUP>|duplication|LOW|C|E3|transcript|t||7/8|c.-205_*117dup||,"
        "<DUP>|duplication|HIGH|D|E4|transcript|t||2/8|c.20_117dup|| GT 0/1",
    ]
    table = so.io.read_variants(vcf(tmp_path, records, info=ANN, samples="P1"))
    assert brief(table, "gene direction") == ["E1 down", "E2 down", "E3 up", "E4", "E0 down"]


def test_a_truncation_that_escapes_decay_has_no_direction(tmp_path):
    vep = CSQ.replace("HGVSp|CANONICAL", "EXON|INTRON|CANONICAL")
    entries = {
        "T|stop_gained|A|E|t|1/11||": "down",
        "T|stop_gained|A|E|t|11/11||": "",
        "T|frameshift_variant|A|E|t|1/1||": "",
        "T|splice_donor_variant|A|E|t||9/10|": "down",
        "T|splice_donor_variant|A|E|t||10/10|": "",
        "T|stop_gained|A|E|t|3/3||,T|stop_gained|A|E|u|3/5||": "down",
        "T|stop_gained|A|E|t|3/3||YES,T|stop_gained|A|E|u|3/5||": "",
    }
    records = [f"chr1 {10 + n} C T . CSQ={entry} GT 0/1 0/0" for n, entry in enumerate(entries)]
    found = so.io.read_variants(vcf(tmp_path, records, info=vep)).sort_values("variant")
    assert list(found["direction"]) == list(entries.values())

    records = ["chr1 5 C T . ANN=T|stop_gained|HIGH|A|E|transcript|t||8/8||| GT 0/1 0/0"]
    assert brief(so.io.read_variants(vcf(tmp_path, records, info=ANN)), "symbol direction") == ["A"]
    (path := tmp_path / "a.csv").write_text(
        "sample,gene,effect,Exon_Number\nP1,A,nonsense,4/4\nP1,B,nonsense,3/4\nP1,C,exon deletion,4/4\n"
    )
    assert brief(so.io.read_variants(path), "symbol direction") == ["A", "B down", "C down"]


@pytest.mark.parametrize(("strand", "step"), [("+", 1), ("-", -1)])
def test_a_gtf_shows_the_last_exon_and_intron_on_either_strand(strand, step, tmp_path):
    (gtf := tmp_path / "genes.gtf").write_text(
        "".join(
            f'1\t.\t{kind}\t{at}\t{at + 50}\t.\t{strand}\t.\tgene_id "E"; transcript_id "t";\n'
            for at in (100, 200, 300)
            for kind in ("exon", "CDS")
        )
    )
    # An exon, both ends of an intron, an exon, both ends of an intron, an exon.
    records = [f"chr1 {at} CA C . . GT 0/1 0/0" for at in (120, 150, 198, 220, 250, 298, 320)]
    found = so.io.read_variants(vcf(tmp_path, records, info=""), gtf=gtf).sort_values("variant")
    assert list(found["direction"])[::step] == ["down"] * 4 + [""] * 3


@pytest.fixture
def gtf(tmp_path):
    parts = [("exon", 100, 200), ("CDS", 150, 200), ("exon", 300, 400), ("CDS", 300, 350)]
    lines = [
        f'1\t.\t{k}\t{a}\t{b}\t.\t+\t.\tgene_id "E1"; transcript_id "t"; gene_name "A";\n'
        for k, a, b in parts
    ]
    lines += [
        '1\t.\tgene\t1000\t2000\t.\t+\t.\tgene_id "E2";\n',
        'X\t.\tgene\t10\t20\t.\t+\t.\tgene_id "E3";\n',
    ]
    (path := tmp_path / "genes.gtf").write_text("".join(lines))
    return path


@pytest.mark.parametrize(
    ("record", "consequence"),
    [
        ("99 C T . .", None),
        ("100 C T . .", "UTR_variant"),
        ("160 C T . .", "coding_sequence_variant"),
        ("160 CA C . .", "frameshift_variant"),
        ("160 C CA . .", "frameshift_variant"),
        ("160 CAAA C . .", "inframe_indel"),
        ("200 CG C . .", "splice_site_variant"),
        ("202 C T . .", "splice_site_variant"),
        ("202 CG C . .", "intron_variant"),
        ("298 C T . .", "splice_site_variant"),
        ("401 C T . .", None),
        ("1500 C T . .", "gene_variant"),
        ("99 N <DEL> . END=400", "transcript_ablation"),
        ("100 N <DEL> . END=400", "exon_loss_variant"),
        ("99 N <DUP> . SVLEN=301", "transcript_amplification"),
        ("99 N <DUP> . SVLEN=300", "partial_duplication"),
        ("210 N <DEL> . END=290", "intron_variant"),
        ("160 N <INV> . END=290", None),
    ],
)
def test_a_gtf_places_variants(record, consequence, gtf, tmp_path):
    path = vcf(tmp_path, [f"chr1 {record} GT 0/1 0/0"], info="")
    found = so.io.read_variants(path, gtf=gtf, consequences="all")["consequence"]
    assert list(found) == ([consequence] if consequence else [])


def test_copy_numbers_decide_a_cnv_and_one_x_is_no_loss(gtf, tmp_path):
    records = ["chr1 50 N <CNV> . END=500 CN 0 2 3", "chrX 5 N <CNV> . END=500 CN 1 0 2"]
    table = so.io.read_variants(vcf(tmp_path, records, info="", samples="P1 P2 P3"), gtf=gtf)
    assert brief(table) == ["P1 A down homozygous", "P2 E3 down homozygous", "P3 A up heterozygous"]


def test_a_vcf_without_annotation_needs_the_gtf_of_its_build(gtf, tmp_path):
    path = vcf(tmp_path, ["chr1 160 C T . . GT 0/1 0/0"], info="")
    with pytest.raises(StandoutError, match="gtf="):
        so.io.read_variants(path)
    path.write_text(path.read_text().replace("100000", "1500"))
    with pytest.raises(StandoutError, match="another genome build"):
        so.io.read_variants(path, gtf=gtf)
    path.write_text(path.read_text().replace("chr1", "scaffold"))
    with pytest.raises(StandoutError, match="not those of the GTF"):
        so.io.read_variants(path, gtf=gtf)


def test_samples_are_matched_to_subjects(tmp_path, caplog):
    path = vcf(tmp_path, EXOME)
    assert brief(so.io.read_variants(path, subjects=["P2", "P9"])) == FOUND[3:]
    assert "match no subject: 'P1'" in caplog.text and "'P9'" in caplog.text
    assert set(so.io.read_variants(path, subjects={"P1": "Ann"})["subject"]) == {"Ann"}
    with pytest.raises(StandoutError, match="None of the variants' samples, 'P1', 'P2'"):
        so.io.read_variants(path, subjects=["Q"])


def test_several_files_and_one_without_samples(tmp_path):
    record = "chr1 10 C T . CSQ=T|stop_gained|A|E1"
    sites = vcf(tmp_path, [record], samples="")
    with pytest.raises(StandoutError, match="names no sample"):
        so.io.read_variants(sites)
    assert brief(so.io.read_variants(sites, subjects="P7")) == ["P7 A down"]
    files = [
        vcf(tmp_path, [f"{record} GT {gt}"], samples=n, name=n) for n, gt in (("P1", "0/0"), ("P2", "0/1"))
    ]
    table = so.io.read_variants(files)
    assert (list(table["subject"]), table.attrs["samples"]) == (["P2"], ["P1", "P2"])


def test_a_damaged_vcf_stops(tmp_path):
    path = vcf(tmp_path, EXOME)
    whole = path.read_bytes()
    for damaged in (
        whole[:-5],
        whole[:-20],
        whole[:-50],
        gzip.compress(whole)[:-30],
        b"\xef\xbb\xbf" + whole,
    ):
        path.write_bytes(damaged)
        with pytest.raises(StandoutError, match=r"cut short|byte-order"):
            so.io.read_variants(path)


def test_maf(tmp_path):
    rows = [
        "Hugo_Symbol Chromosome Start_Position Variant_Classification Reference_Allele Tumor_Seq_Allele1 "
        "Tumor_Seq_Allele2 Tumor_Sample_Barcode gnomAD_AF FILTER",
        "A 1 10 Nonsense_Mutation C C T 007 . PASS",
        "B 1 20 Frame_Shift_Del CA - - 007 0.0001 PASS",
        "C 1 30 Silent C C T 007 . PASS",
        "D 1 40 Splice_Site C C T 007 0.3 PASS",
        "E 1 50 Missense_Mutation C C T 008 . PASS",
        "F 1 60 Nonsense_Mutation C C T 008 . panel_of_normals",
    ]
    text = "#version 2.4\n" + "\n".join(rows).replace(" ", "\t")
    (path := tmp_path / "a.maf.gz").write_bytes(gzip.compress(text.encode()))
    assert brief(so.io.read_variants(path), "subject gene direction variant zygosity") == [
        "007 A down 1:10 C>T heterozygous",
        "007 B down 1:20 CA>-",
        "008 E  1:50 C>T heterozygous",
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_table_as_people_type_it(encoding, tmp_path):
    text = (
        "Patient;Gene ;Effect;Zygosity;Direction;gnomAD AF\r\nP1;A;Nonsense;hom;;\r\n\r\n"
        "P1;B;deep intronic;Het;;\r\n"
        "P1;C;synonymous;;Down;0,001\r\nP2;D;synonymous;;;\r\nP2;E;frameshift;;;0,2\r\nP2;F;;;;\r\n"
    )
    (path := tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert brief(so.io.read_variants(path)) == [
        "P1 A down homozygous",
        "P1 B  heterozygous",
        "P1 C down",
        "P2 F",
    ]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("a,b\n1,2\n", {}, "needs the columns"),
        ("subject,gene,direction\nP1,A,sideways\n", {}, "not 'sideways'"),
        ("subject,gene\n,A\n", {}, "no subject"),
        ("subject,gene\nP1,A\n", {"consequences": "bad"}, "not 'bad'"),
    ],
)
def test_bad_tables_name_the_cause(text, options, cause, tmp_path):
    (path := tmp_path / "a.csv").write_text(text)
    with pytest.raises(StandoutError, match=cause):
        so.io.read_variants(path, **options)


def test_the_command_takes_the_filters(tmp_path):
    adata = so.datasets.simulate(n_subjects=8, n_regions=2, n_genes=150, n_outliers=0)
    adata.var_names = [*"ABCD", "COMMON", *adata.var_names[5:]]
    so.write(adata, tmp_path / "in.h5ad")
    path = vcf(tmp_path, EXOME, samples=" ".join(adata.obs["subject"].unique()[:2]))
    command = f"subjects {tmp_path}/in.h5ad -o {tmp_path}/out --no-report --method subject_outliers"
    filters = "--consequences stop_gained,splice_donor_variant --max-frequency 0.5"
    assert "needs --variants" in CliRunner().invoke(main, f"{command} {filters}".split()).output
    result = CliRunner().invoke(main, f"{command} {filters} --variants {path}".split())
    assert result.exit_code == 0, result.output
    found = so.get.candidates(so.read(tmp_path / "out/results.h5ad"), "subject_outliers")
    assert set(found["gene"]) == {"A", "D", "COMMON"}
