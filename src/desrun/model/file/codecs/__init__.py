"""The codecs: what a model file holds of each class.

Each module here is one family, and lists its codecs as `CODECS`. It is named after the module that
defines its classes, or after a package above that module, and is imported only when needed.
"""
