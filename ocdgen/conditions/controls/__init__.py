"""Controls: images that change one side effect of a condition, to tell it apart from the violation itself.

Each file here is one control, named as the file is, with hyphens.
"""
