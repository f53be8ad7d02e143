"""Import this in a Kale pipeline to have DataFrames marshalled as Parquet."""

import pandas as pd
from kale.marshal.backend import MarshalBackend, get_dispatcher


# Kale keys its backends by class name, so this takes the place of its own.
class PandasBackend(MarshalBackend):  # type: ignore[misc]
    file_type = "parquet"
    obj_type_regex = r"pandas\..*DataFrame"

    def save(self, obj: pd.DataFrame, path: str) -> None:
        obj.to_parquet(path)

    def load(self, file_path: str) -> pd.DataFrame:
        return pd.read_parquet(file_path)


get_dispatcher().backends["PandasBackend"] = PandasBackend()
