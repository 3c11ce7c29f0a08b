"""The school's affairs: learning platforms, and trainees' data."""

from fastapi import APIRouter

from rightseat.runtime.console.school import data, platforms, player

router = APIRouter()
for part in (platforms, player, data):
    router.include_router(part.router)
