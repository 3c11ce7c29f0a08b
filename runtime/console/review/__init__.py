"""One trainee live, the debrief, and the lists of attempts."""

from fastapi import APIRouter

from rightseat.runtime.console.review import attempt, lists, live, marking

router = APIRouter(tags=["attempts"])
for part in (lists, attempt, live, marking):
    router.include_router(part.router)
