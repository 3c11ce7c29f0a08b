"""The tutor: codelets that turn findings into interventions."""
