"""Batch work: one ordered map, on this machine's cores or on the cluster.

    for result in Workers().map(partial(grade, task.xml), paths, seconds=0.01): ...

The function is pickled once for each process, so it can keep what it builds between items. Its
result must depend on nothing but the function and the item. An item that is a `Path` stands for
that file's content, which travels with it.
"""

from rightseat.runtime.batch.mapping import Workers, cores

__all__ = ["Workers", "cores"]
