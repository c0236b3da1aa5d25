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


def provinces(count: int = 30, years: int = 12) -> pd.DataFrame:
    """A made-up panel in Chinese. One interaction: regulation amplifies the effect of research.

    A province keeps its features and its error from year to year.
    """
    random = np.random.default_rng(0)
    province = np.repeat(np.arange(count), years)
    lasting, passing = random.normal(size=(6, count)), random.normal(size=(6, count * years))
    research, regulation, urban, industry, trade, error = 0.7 * (lasting[:, province] + passing)
    response = 1.2 + 0.12 * research + 0.04 * regulation + 0.06 * urban - 0.05 * industry
    response += 0.06 * research * regulation + 0.04 * error
    columns = {
        "省份": [f"省{number + 1:02}" for number in province],
        "年份": np.tile(np.arange(2010, 2010 + years), count),
        "研发投入": 2 + 0.5 * research,
        "环境规制": 5 + regulation,
        "城镇化率": 58 + 9 * urban,
        "第二产业占比": 42 + 7 * industry,
        "对外开放度": 30 + 8 * trade,
        "绿色生产率": response,
    }
    return pd.DataFrame(columns).round(3)


if __name__ == "__main__":
    for make in (reactor, diabetes):
        path = Path(__file__).with_name(f"{make.__name__}.csv")
        make().to_csv(path, index=False, lineterminator="\n")
    provinces().to_excel(Path(__file__).with_name("省级面板.xlsx"), index=False)
