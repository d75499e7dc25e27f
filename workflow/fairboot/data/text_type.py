"""The type of a column of text."""

import warnings

import pandas as pd
import pyarrow as pa

# Arrow's strings, with NaN for what is missing. The name "str" would, before pandas 3, turn a
# missing value into the word "nan". From then on this option is the default, and warns of that.
with warnings.catch_warnings(action="ignore"), pd.option_context("future.infer_string", True):
    TEXT = pd.Series(["text"]).dtype

as_text = {pa.string(): TEXT, pa.large_string(): TEXT}.get  # for Arrow's `types_mapper`
