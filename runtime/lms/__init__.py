"""Learning platforms: SCORM packages, the passes of their players, and xAPI statements."""
