"""The methods paragraph and its references."""

from collections.abc import Sequence

from anndata import AnnData

from standout import get
from standout._docs import bibliography
from standout.report._findings import Finding
from standout.report._names import GeneNames
from standout.report._wording import environment


class MethodsText:
    """`paragraphs` are plain text, on the first result and on the rest. `references` are the works cited.

    An `anonymous` text gives no label of the study, since a group may be named after its subjects.
    """

    def __init__(
        self, adata: AnnData, findings: Sequence[Finding], names: GeneNames, *, anonymous: bool = False
    ) -> None:
        self._adata, self._names, self._anonymous = adata, names, anonymous
        self._cited: set[str] = set()
        scale = self._fill("scale", findings[0])
        parts = [self._fill(finding.wording, finding) for finding in findings]
        for number, finding in enumerate(findings):
            if (own := self._fill("scale", finding)) != scale:
                parts[number] += f" For this method only: {own}"
        if not anonymous and get.comparison(adata):
            parts.append(self._fill("comparison", findings[0]))
        first = [self._fill("opening", findings[0]), scale, parts[0]]
        self.paragraphs = [" ".join(" ".join(own).split()) for own in (first, parts[1:]) if own]
        self.references = sorted(bibliography()[name]["entry"] for name in self._cited)

    def _fill(self, entry: str, finding: Finding) -> str:
        return (
            environment()
            .get_template(entry)
            .render(
                result=finding.about,
                record=finding.about.record,
                p=finding.about.parameters,
                finding=finding,
                anonymous=self._anonymous,
                names=self._names,
                pseudobulk=get.pseudobulk(self._adata),
                input=get.input_format(self._adata),
                cite=self._cite,
                say=environment().get_template("sentences.jinja").module,
            )
        )

    def _cite(self, *names: str) -> str:
        self._cited.update(names)
        return "(" + "; ".join(bibliography()[name]["short"] for name in names) + ")"
