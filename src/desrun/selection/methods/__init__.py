"""The selectors, one module or folder for each idea."""
