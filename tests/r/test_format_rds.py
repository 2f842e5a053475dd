import pandas as pd
from click.testing import CliRunner

import standout as so
from standout.cli import main


def run(tmp_path, *flags):
    so.write(so.datasets.tissues()[:, :60].copy(), tmp_path / "in.h5ad")
    arguments = [tmp_path / "in.h5ad", "-o", tmp_path / "out", "--scale", "log2", "--no-report", *flags]
    return CliRunner().invoke(main, ["tissues", *map(str, arguments)])


def test_the_commands_write_results_for_r(needs, tmp_path, caplog):
    needs("SummarizedExperiment")
    assert run(tmp_path, "--format", "rds").exit_code == 0
    calls = [so.get.calls(so.read(tmp_path / f"out/results.{end}"), "roku") for end in ("rds", "h5ad")]
    pd.testing.assert_frame_equal(*calls, check_dtype=False)
    assert run(tmp_path).exit_code == 0
    assert "results.rds is not from this run" in caplog.text


def test_without_r_the_command_stops_before_it_reads(tmp_path, monkeypatch, caplog):
    def absent(package):
        raise so.StandoutError(f"The R package {package} is not installed.")

    monkeypatch.setattr("standout.r._to_bioconductor.package_version", absent)
    outcome = run(tmp_path, "--format", "rds")
    assert "SummarizedExperiment is not installed" in outcome.output
    assert "Read " not in caplog.text
