from tests.cli.commands import desrun

__all__ = ["desrun"]
