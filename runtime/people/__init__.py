"""Trainees' data: exporting one person's, erasing it, and keeping it no longer than is wanted."""
