"""A posterior's draws as the netCDF file that ArviZ reads."""

import io

import numpy as np
import pandas as pd


def netcdf(draws: pd.DataFrame, synthetic: bool) -> bytes:
    """A column `cost[a]` becomes the entry `a` of the variable `cost`, or of `cost_by_level`."""
    import h5netcdf
    import h5py

    shape = {"chain": int(draws[".chain"].max()), "draw": int(draws[".iteration"].max())}
    entries: dict[str, dict[str, str]] = {}
    for column in draws.columns[3:-1]:
        name, bracket, level = column.partition("[")
        entries.setdefault(name + "_by_level" * bool(bracket and name in draws), {})[level[:-1]] = (
            column
        )
    with h5netcdf.File(buffer := io.BytesIO(), "w") as file:
        posterior, statistics = groups = [
            file.create_group(n) for n in ("posterior", "sample_stats")
        ]
        for group in groups:
            group.attrs["data"] = "synthetic" if synthetic else "observed"
            group.dimensions = shape
            for axis, size in shape.items():
                group.create_variable(axis, (axis,), data=np.arange(size))
        diverging = draws["divergent__"].to_numpy("i1").reshape(*shape.values())
        statistics.create_variable("diverging", (*shape,), data=diverging).attrs["dtype"] = "bool"
        for name, columns in entries.items():
            values, axes = (
                draws[[*columns.values()]].to_numpy().reshape(*shape.values(), -1),
                [*shape],
            )
            if "" not in columns:
                axes.append(f"{name}_level")
                posterior.dimensions[axes[-1]] = len(columns)
                posterior.create_variable(
                    axes[-1], axes[-1:], h5py.string_dtype(), np.array([*columns], object)
                )
            posterior.create_variable(name, axes, data=values[..., 0] if "" in columns else values)
    return buffer.getvalue()
