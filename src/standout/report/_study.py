"""The report on a whole study."""

from anndata import AnnData

from standout import get
from standout.report._agreement import Agreement
from standout.report._candidates import candidates
from standout.report._explanations import explanations
from standout.report._findings import Finding
from standout.report._names import GeneNames
from standout.report._page import render
from standout.report._payload import Payload
from standout.report._prose import MethodsText
from standout.report._quality import Quality, calibration
from standout.report._regions import single_regions
from standout.report._segments import segments

SCRIPTS = "result verdict columns view drawing marks charts qq values detail takeaway table study"


def study_page(adata: AnnData, key: str) -> str:
    findings = [Finding(adata, name) for name in dict.fromkeys([key, *get.results(adata)])]
    tables = [
        finding for finding in findings if finding is findings[0] or not finding.about.traits.finds_segments
    ]
    names, agreement = GeneNames(adata), Agreement(tables)
    payload = Payload(adata, tables, agreement, names)
    return render(
        "study.html",
        SCRIPTS.split(),
        data=payload.data,
        names=names,
        head=findings[0],
        findings=findings,
        tables=tables,
        segments=segments(adata, findings),
        single_regions=single_regions(findings),
        candidates=candidates(adata, findings[0]),
        explained=explanations(adata, findings[0]),
        comparison=get.comparison(adata),
        agreement=agreement,
        payload=payload,
        quality=Quality(findings),
        calibrations=[found for finding in findings if (found := calibration(adata, finding))],
        unread=get.left_out(adata),
        crosscheck=get.crosscheck(adata),
        cells=get.pseudobulk(adata),
        methods=MethodsText(adata, findings, names),
    )
