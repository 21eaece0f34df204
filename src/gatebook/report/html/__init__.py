"""The overview as one HTML page, which loads nothing and runs nothing."""

import base64
import functools
import hashlib
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gatebook import __version__
from gatebook.report.html import estimates, findings, growth, scores, verdicts, words
from gatebook.report.overview import Overview
from gatebook.wording import counted


def render(overview: Overview) -> str:
    style = (files(__name__) / "templates/page.css").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    template = _environment().get_template("page.html")
    page = template.render(overview=overview, style=Markup(style), style_digest=digest)
    # As ASCII, it survives any terminal's encoding and any server's charset.
    return page.encode("ascii", "xmlcharrefreplace").decode()


@functools.cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        finalize=words.shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(counted=counted, number=words.number, prose=words.prose, places=words.places)
    environment.globals.update(
        version=__version__,
        estimates=estimates,
        findings=findings,
        growth=growth,
        scores=scores,
        verdicts=verdicts,
    )
    return environment
