"""Label an issue, get a pull request that is proven, not claimed.

Every module in this package is internal. What stays stable is the `school` program, the actions,
the workflows, the config file and the state branch.
"""

__version__ = "1.0.0"
__all__: list[str] = []
