"""The Recorder: the journal, the recordings and their index."""
