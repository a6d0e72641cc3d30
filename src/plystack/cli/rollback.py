"""`plystack rollback`."""

from argparse import ArgumentParser, Namespace

from plystack.cli.outcome import Outcome
from plystack.cli.promote import outcome


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the registered model")
    parser.add_argument("--reason", default="", metavar="TEXT", help="why, for the history")


def run(args: Namespace) -> Outcome:
    from plystack.project import Project
    from plystack.tracking.registry import Registry
    from plystack.workflows.promote import rollback

    return outcome(args.name, rollback(Registry.of(Project.here()), args.name, args.reason))
