"""What every result can do. Plotting and file libraries are slow to import, so they load on use."""

from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import xarray
    from matplotlib.figure import Figure


class Plottable:
    def plot(self, path: str | PathLike[str] | None = None) -> "Figure":
        """Draw an overview. With `path`, write it there (.png, .pdf, .svg); without, open it in pyplot."""
        from wavelens.plot import figure_of

        return figure_of(self, path)


class Result(Plottable):
    def to_xarray(self) -> "xarray.Dataset":
        """Every array, with its coordinates and units. The settings are in the attributes."""
        from wavelens.io.datasets import to_dataset

        return to_dataset(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a NetCDF-4 file that `wavelens.load` reads. A failed write leaves `path` as it was."""
        from wavelens.io.netcdf import save

        save(self, path)
