"""Self-contained HTML pages: one style, and charts and pictures that live inside the file."""

import base64
import io
import logging
from functools import cache
from typing import TYPE_CHECKING, Any

import jinja2
from numpy.typing import NDArray

from inspector.records.images import encode_image

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INK, MUTED, BLUE, GREEN, AMBER, RED = "#1b2430", "#5d6878", "#2563c9", "#18794e", "#c77700", "#c62a2f"

_CHART_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": "#c5ccd6",
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e8ebf0",
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
    "svg.hashsalt": "inspector",  # the same chart is the same bytes
}


def render(package: str, template: str, **values: Any) -> str:
    """Fill a template from `package`'s templates folder, escaping every value. It may extend `page.html`."""
    page = _environment(package).get_template(template).render(**values)
    return page.encode(errors="replace").decode()  # a file's name may hold bytes that are not UTF-8


def figure(width_in: float, height_in: float) -> "Figure":
    """An empty Matplotlib figure in the pages' style."""
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # with no home folder it warns, and works
    import matplotlib  # half a second that only a page with charts needs
    from matplotlib.figure import Figure

    matplotlib.rcParams.update(_CHART_STYLE)
    return Figure((width_in, height_in), layout="constrained")


def chart(drawn: "Figure") -> str:
    """The figure as the `src` of an <img>."""
    svg = io.BytesIO()
    drawn.savefig(svg, format="svg", metadata={"Date": None})
    return data_uri(svg.getvalue(), "image/svg+xml")


def picture(image: NDArray[Any], suffix: str = ".png") -> str:
    """A grey or BGR image as the `src` of an <img>; `suffix` is ".png" or ".jpg"."""
    return data_uri(encode_image(image, suffix), "image/png" if suffix == ".png" else "image/jpeg")


def data_uri(data: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


@cache
def _environment(package: str) -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(name) for name in (package, "inspector.records")]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
