"""A task for drives logged from a car's diagnostic port."""
