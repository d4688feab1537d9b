"""The codecs: what a model file holds of each class.

Each module here is one family, and lists its codecs as `CODECS`. It is named after the module that
defines its classes, or after a package above that module, or after two such names in a row
(`fuzzy_base` for `desrun.fuzzy.base`). It is imported only when needed.
"""
