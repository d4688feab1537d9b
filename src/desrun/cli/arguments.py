"""An argument parser whose complaints are one line."""

import argparse
from typing import NoReturn

from desrun.core.errors import InputError


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")

    def add_config_dir(self) -> None:
        self.add_argument(
            "-cd",
            "--config-dir",
            metavar="DIR",
            help="a folder with your own dataset/, method/, pool/... files (default: ./conf)",
        )
