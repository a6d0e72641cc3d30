"""A report as one HTML file that needs nothing else, with its figures beside it."""

from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from plystack.report.content import Report
from plystack.report.pictures import draw_all


def write_page(report: Report, folder: Path, workers: int) -> None:
    pictures = draw_all(list(report.plots()), report.synthetic, workers)
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    for picture in pictures:
        for name, data in picture.files().items():
            (folder / "figures" / name).write_bytes(data)
    environment = Environment(
        loader=PackageLoader("plystack.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    page = environment.get_template("report.html.j2").render(
        report=report,
        images={picture.name: b64encode(picture.svg).decode() for picture in pictures},
        numbers={picture.name: number for number, picture in enumerate(pictures, 1)},
    )
    (folder / "report.html").write_bytes(page.encode())
