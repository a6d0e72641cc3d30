"""Where parallel work runs."""

from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec

from plystack.errors import PlystackError
from plystack.settings import EngineSettings


def engine(settings: EngineSettings) -> AbstractContextManager[None]:
    if settings.backend == "local":
        return nullcontext()
    if find_spec("distributed") is None:
        raise PlystackError("engine=dask needs Dask. Install plystack with its `team` extra.")
    from plystack.cluster.connection import on_cluster

    return on_cluster(settings)
