"""One trainee live, the debrief, and the lists of attempts."""

from fastapi import APIRouter

router = APIRouter()
