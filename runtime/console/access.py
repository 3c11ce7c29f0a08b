"""Who may use a route. One that declares nothing is for instructors only.

A route declares more by taking one of these as a parameter, which gives it the `Person`:

    Instructor      an instructor
    AttemptReader   or the trainee of the attempt whose id is the route's parameter `attempt`
    TraineeReader   or the trainee whose name is the route's parameter `trainee`
    SignedIn        anyone with a token: the route itself must keep trainees apart (`may_see`)

A route with a credential of its own depends on a function marked with `own_credential`.
"""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, NamedTuple, TypeVar

from fastapi import Depends, HTTPException
from fastapi.dependencies.models import Dependant
from starlette.requests import HTTPConnection

from rightseat.runtime.console.context import Console, Context
from rightseat.runtime.console.tokens import Person

Origins = Callable[[Console, str], bool]
_F = TypeVar("_F", bound=Callable[..., Any])


class Policy(NamedTuple):
    trainees: bool = False
    origins: Origins | None = None  # given only for a route with a credential of its own


_POLICIES: dict[object, Policy] = {}


def own_credential(origins: Origins = lambda console, origin: False) -> Callable[[_F], _F]:
    """Mark a dependency that checks a credential itself, and raises HTTPException(401) without.

    Its routes get no `Person`, and cookies count for nothing there. `origins` says which other
    origins' pages may call them: those get CORS headers, and their preflights are answered.
    """
    return _declare(Policy(origins=origins))


def policy(dependant: Dependant) -> Policy:
    """Where a route declares several, the narrowest holds."""
    found = list(_declared(dependant))
    return min(found, key=lambda p: (p.origins is not None, p.trainees), default=Policy())


def _declared(dependant: Dependant) -> Iterator[Policy]:
    for needed in dependant.dependencies:
        if needed.call in _POLICIES:
            yield _POLICIES[needed.call]
        else:
            yield from _declared(needed)


def _declare(declared: Policy) -> Callable[[_F], _F]:
    def mark(dependency: _F) -> _F:
        _POLICIES[dependency] = declared
        return dependency

    return mark


@_declare(Policy(trainees=True))
async def signed_in(connection: HTTPConnection) -> Person:
    person: Person = connection.state.person  # from the gate
    return person


SignedIn = Annotated[Person, Depends(signed_in)]


@_declare(Policy())
async def instructor(person: SignedIn) -> Person:
    return person


async def trainee_reader(trainee: str, person: SignedIn) -> Person:
    if not person.may_see(trainee):
        raise HTTPException(403, "A trainee can see only their own attempts.")
    return person


async def attempt_reader(attempt: str, person: SignedIn, console: Context) -> Person:
    """A trainee gets the same answer for another's attempt as for one that does not exist."""
    if person.instructor:
        return person
    recorded = console.archive.find(attempt)
    if not recorded and (live := await console.watcher.find(attempt)):
        return await trainee_reader(live.trainee, person)
    recorded = recorded or console.archive.find(attempt)  # it may have ended meanwhile
    return await trainee_reader(recorded["trainee"] if recorded else "", person)


Instructor = Annotated[Person, Depends(instructor)]
TraineeReader = Annotated[Person, Depends(trainee_reader)]
AttemptReader = Annotated[Person, Depends(attempt_reader)]
