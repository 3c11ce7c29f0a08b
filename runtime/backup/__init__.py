"""Copying a live data folder, for `backup`, `restore` and a cluster's mirror."""
