"""<procedure>: ordered steps and a reset, written into the task as beliefs and rules.

A step is *done* once its formula has held since the last reset, and *taken* when the formula
becomes true. Only taking a step passes over earlier ones, so a state that outlasts a reset is no
mistake. Passing over a step is reported at once, while coaching can still help. Making it up
afterwards is reported too, but is not a second fault. A last step that is required is missed when
the attempt finishes with the procedure begun and not reset.
"""

import re

from lxml import etree

from rightseat.agents.task import includes, limits
from rightseat.agents.task.document import Document, Element


def expand(document: Document) -> None:
    if len(steps := document.root.findall("procedure/step")) > limits.STEPS:
        raise document.error(steps[-1], f"at most {limits.STEPS} steps are read.")
    for procedure in document.all("procedure"):
        _expand(document, procedure)
        document.root.remove(procedure)


def _expand(document: Document, procedure: Element) -> None:
    id, construct = procedure.attrib["id"], procedure.attrib["construct"]
    severity = procedure.get("severity", "minor")

    def add(tag: str, text: str, origin: tuple[Element, str | None] | None, **fields: str) -> None:
        element = etree.Element(tag, fields)
        element.text = text
        document.insert(procedure, element, origin=origin, context=f"in the procedure {id}")

    def believe(what: str, text: str, origin: tuple[Element, str | None] | None = None) -> str:
        add("belief", text, origin, name=(name := re.sub(r"\W|^(?=\d)", "_", f"{id}_{what}")))
        return name

    if len(steps := list(procedure)) < 2:
        raise document.error(procedure, "a procedure has at least two <step>s. Add them.")
    running = "true"
    if reset := procedure.get("reset"):
        running = f"not {believe('reset', reset, (procedure, 'reset'))}"
    names = [believe(step.attrib["id"], step.text or " ", (step, None)) for step in steps]

    def taken(name: str) -> str:
        return f"{running} since ({name} and not prev {name} and {running})"

    def done_since(name: str) -> str:
        return f"{running} since ({name} and {running})"

    passed = "false"
    for step, name, following in reversed(list(zip(steps, names, names[1:], strict=False))):
        what, worst = step.attrib["id"], step.get("severity", severity)
        done = believe(f"{what}_done", done_since(name))
        later = taken(following)
        passed = believe(f"{what}_passed", later if passed == "false" else f"({later}) or {passed}")
        fields = {"construct": construct, "merge": "0"}
        add("require", done, None, id=f"{id}.{what}.skipped", when=passed, severity=worst, **fields)
        late = f"{done} and not prev {done} and prev {passed}"
        add("require", "false", None, id=f"{id}.{what}.out-of-order", when=late, **fields)
    if procedure.get("finish") == "required":
        # Only a normal finish makes `next true` false.
        owed = f"(({taken(names[0])}) or {passed}) and not ({done_since(names[-1])})"
        verdict = f"{construct} = {includes.extremes(document, construct)[0]}"
        last = {"id": f"{id}.{steps[-1].attrib['id']}.skipped", "penalty": "hard"}
        last["severity"] = steps[-1].get("severity", severity)
        add("rule", f"eventually ({owed} and not next true) -> {verdict}", None, **last)
