"""Three-way H: how much of a triple's joint effect its pairs and single effects leave."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from hstat.engine.base import Engine
from hstat.statistics.pairwise import pairs_among
from hstat.statistics.variances import Moments, Variances, h_columns, ranked, ratio


def triple_variances(engine: Engine, features: Sequence[int], outputs: list[str]) -> Variances:
    triples = list(combinations(sorted(features), 3))
    pairs = pairs_among(features) if triples else []
    moments, main = Moments(engine.prediction, engine.shares), engine.main_effects
    interaction = dict(zip(pairs, engine.map_interactions(pairs, lambda _, x: x), strict=True))
    residual, joint = np.zeros((2, len(triples), len(outputs)))
    found = (effect for batch in engine.batches(triples) for effect in engine.at_rows(batch))
    for place, ((s, t, u), effect) in enumerate(zip(triples, found, strict=True)):
        lower = interaction[s, t] + interaction[s, u] + interaction[t, u]
        joint[place] = moments.variance(effect)
        residual[place] = moments.variance(effect - main[s] - main[t] - main[u] - lower)
    columns = engine.rows.columns.tolist()
    names = {f"feature_{i + 1}": [columns[triple[i]] for triple in triples] for i in range(3)}
    values = {"var_f": moments.for_each(len(triples)), "var_joint": joint, "var_residual": residual}
    return Variances(names, outputs, values, len(engine.rows))


def triple_table(variances: Variances, rank_by: str, **further: Any) -> pd.DataFrame:
    var_f, joint, residual = map(variances.summed, ("var_f", "var_joint", "var_residual"))
    columns = {
        **variances.names,
        **h_columns(ratio(residual, joint, var_f)),
        "strength": np.sqrt(residual),
        "rows": variances.rows,
    }
    return ranked(columns | further, "H2" if rank_by == "H2" else "strength")
