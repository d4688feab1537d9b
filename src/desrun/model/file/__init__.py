"""The file that holds a trained model."""

from desrun.model.file.archive import is_model_file, load_model, load_rules, save_model

__all__ = ["is_model_file", "load_model", "load_rules", "save_model"]
