"""An explorer that learns a task's state machine by experiment, after Jean (Cohen et al., 2006)."""
