"""A trained model with its preprocessing, and the file that holds it."""

from desrun.model.file.archive import is_model_file, load_model, save_model
from desrun.model.model import Model

__all__ = ["Model", "is_model_file", "load_model", "save_model"]
