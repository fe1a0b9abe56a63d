"""What stands in for Jupyter's kernel while a notebook runs.

The text of each module goes into the Python file that needs it, so they run on Python 3.6, import
only the standard library, and have an `install` that is given the notebook's namespace.
"""
