"""From a result folder to the project's tracking store."""

from plystack.project import Project
from plystack.results.folder import ResultFolder
from plystack.tracking import publish as tracking
from plystack.tracking.registry import Registry


def publish(folder: ResultFolder, project: Project) -> tracking.Published:
    """Does nothing where the store has this result already. Raises StoreUnreachable, and can then be repeated."""
    return tracking.publish(ResultFolder.existing(folder.path), Registry.of(project))
