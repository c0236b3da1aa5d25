"""Write the example tables beside this file: `python data/make_examples.py`."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_diabetes


def reactor(rows: int = 400) -> pd.DataFrame:
    """Two interactions: temperature with pressure, and catalyst with time.

    Stirring acts alone, and humidity not at all.
    """
    random = np.random.default_rng(0)
    temperature, pressure, time, stirring, humidity = random.uniform(-1, 1, (5, rows))
    catalyst = random.choice(["copper", "nickel", "platinum"], rows)
    gain_with_time = pd.Series(catalyst).map({"copper": 0, "nickel": 4, "platinum": 10})
    response = 55 + 6 * temperature + 4 * pressure + 3 * stirring + random.normal(0, 1, rows)
    response += 12 * temperature * pressure + gain_with_time.to_numpy() * time
    columns = {
        "temperature": 180 + 40 * temperature,
        "pressure": 5 + 3 * pressure,
        "time": 60 + 40 * time,
        "stirring": 400 + 200 * stirring,
        "humidity": 50 + 20 * humidity,
        "catalyst": catalyst,
        "yield": response,
    }
    return pd.DataFrame(columns).round(2)


def diabetes() -> pd.DataFrame:
    """The data of Efron, Hastie, Johnstone and Tibshirani (2004), as scikit-learn ships them."""
    table = load_diabetes(as_frame=True, scaled=False).frame
    return table.rename(columns={"target": "progression"}).astype({"sex": int})


if __name__ == "__main__":
    for make in (reactor, diabetes):
        path = Path(__file__).with_name(f"{make.__name__}.csv")
        make().to_csv(path, index=False, lineterminator="\n")
