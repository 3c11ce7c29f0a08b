"""The rule bench: editing a task, learning, and approving models."""

from fastapi import APIRouter

router = APIRouter()
