"""<include>: an entry of the library, tuned and written into the task in its place.

An entry's attributes are its settings with their defaults, and its elements name them as $setting.
"""

from copy import deepcopy
from functools import cache
from importlib.resources import files
from string import Template

from lxml import etree

from rightseat.agents.errors import suggest
from rightseat.agents.task import limits
from rightseat.agents.task.document import Document, Element
from rightseat.agents.task.logic.syntax import KEYWORDS


@cache
def library() -> dict[str, Element]:
    text = (files(__package__) / "library.xml").read_bytes()
    root = etree.fromstring(text, etree.XMLParser(remove_comments=True))
    return {entry.attrib["name"]: entry for entry in root}


def expand(document: Document) -> None:
    if len(includes := document.all("include")) > limits.INCLUDES:
        raise document.error(includes[-1], f"at most {limits.INCLUDES} includes are read.")
    for include in includes:
        name = include.attrib["name"]
        if (entry := library().get(name)) is None:
            message = f"the library has no {name!r}. {suggest(name, library())}"
            raise document.error(include, message, "name", 0)
        settings = {"id": name, **entry.attrib}
        for setting in include.attrib:
            if setting not in settings:
                message = f"{name} has no setting {setting!r}. {suggest(setting, settings)}"
                raise document.error(include, message, setting)
        for element in _elements(document, entry, settings | dict(include.attrib)):
            document.insert(include, element, context=f"in the library's {name}")
        document.root.remove(include)


def extremes(document: Document, construct: str | None) -> list[str]:
    """A construct's worst and best value, as a formula spells them."""
    own = {e.get("name"): e.get("values", "") for e in document.all("construct")}
    values = own.get(construct, "").replace(",", " ").split() or ["bad", "good"]
    plain = {v for v in values if v.isidentifier() and v not in KEYWORDS}
    return [v if v in plain else f"'{v}'" for v in (values[0], values[-1])]


def _elements(document: Document, entry: Element, settings: dict[str, str]) -> list[Element]:
    """The task's own construct, and its own hint for a rule, are used instead of the library's."""
    own = {e.get("name") for e in document.all("construct")}
    worst, best = extremes(document, settings.get("construct"))
    settings = settings | {"worst": worst, "best": best}
    hinted = {hint.get("rule") for hint in document.all("hint")} - {None}
    elements = []
    for element in map(deepcopy, entry):
        element.text = element.text and Template(element.text).substitute(settings)
        for attribute, value in element.items():
            element.set(attribute, Template(value).substitute(settings))
        if element.get("severity") == "none":
            del element.attrib["severity"]
        declared = element.tag == "construct" and element.get("name") in own
        if not declared and element.get("rule") not in hinted:
            elements.append(element)
    return elements
