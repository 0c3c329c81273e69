"""DSBench: Kaggle competitions to model, and ModelOff questions to answer."""

from functools import partial

from pixelide.tasks.family import CODE, MULTIMODAL, Family, Setting
from pixelide.tasks.importers.dsbench import analysis, layout, modeling

_LICENCE = "Non-commercial use only. The data belongs to third parties ({})"
_CREDIT = "Jing et al., DSBench, 2024"

FAMILIES = [
    Family(
        name="dsbench-modeling",
        category=CODE,
        licence=_LICENCE.format("Kaggle's competitions"),
        credit=_CREDIT,
        origin=layout.ORIGIN,
        fetch=partial(layout.fetch, modeling.PART),
        drafts=modeling.drafts,
        trainable=False,
    ),
    Family(
        name="dsbench-analysis",
        category=MULTIMODAL,
        licence=_LICENCE.format("ModelOff"),
        credit=_CREDIT,
        origin=layout.ORIGIN,
        fetch=partial(layout.fetch, analysis.PART),
        drafts=analysis.drafts,
        settings={
            "judge": Setting("", "A model that judges answers. The official one is gpt-4o-2024-05-13.")
        },
        trainable=False,
    ),
]
