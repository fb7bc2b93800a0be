"""What each judge's and writer's trial request showed."""

from typing import TYPE_CHECKING

from draftjury.views.blocks import BLANK, View, paragraph, table
from draftjury.wording import dollars

if TYPE_CHECKING:
    from draftjury.api.doctor import Diagnosis


def diagnosis_view(diagnosis: "Diagnosis") -> View:
    yield table(
        "Judges and writers",
        diagnosis.checks,
        {
            "Name": lambda each: each.name,
            "Role": lambda each: each.role,
            "Model": lambda each: each.answered_by or each.model or each.provider,
            "Result": lambda each: "works" if each.ok else "FAILS",
            ">Cost": lambda each: dollars(each.cost),
        },
    )
    yield BLANK
    for each in diagnosis.checks:
        for remark in filter(None, (each.problem, *each.notes)):
            yield paragraph((f"{each.name}: ", "bold"), remark)
    failed = sum(not each.ok for each in diagnosis.checks)
    verdict = f"{failed} of {len(diagnosis.checks)} cannot be used yet." if failed else "Everything works."
    yield paragraph(f"{verdict} The cost of this check: {dollars(diagnosis.cost)}.")
