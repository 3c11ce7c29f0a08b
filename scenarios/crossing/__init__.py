"""An urban drive with unmarked crossings, where traffic from the right goes first."""
