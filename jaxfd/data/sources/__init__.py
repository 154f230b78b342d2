"""Data by name: `source(argument) -> Catalog`, where DATA is `NAME:ARGUMENT`."""

from collections.abc import Callable

from jaxfd.data.catalog import Catalog
from jaxfd.data.sources.collection import list_collection
from jaxfd.data.sources.public import list_cwru, list_hust, list_paderborn
from jaxfd.data.sources.sim import list_sim

SOURCES: dict[str, Callable[[str], Catalog]] = {
    "sim": list_sim,
    "cwru": list_cwru,
    "paderborn": list_paderborn,
    "hust": list_hust,
    "bearing-datasets": list_collection,
}
