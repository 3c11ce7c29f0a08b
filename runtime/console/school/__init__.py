"""Learning platforms, and the export and erasure of a trainee."""

from fastapi import APIRouter

router = APIRouter()
