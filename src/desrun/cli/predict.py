"""`desrun predict`: label a file's rows with a saved model."""

from desrun.cli.arguments import Parser
from desrun.cli.model_arguments import open_inputs, parse


def main(argv: list[str]) -> None:
    """Run the command with the arguments `argv`."""
    parser = Parser(
        prog="desrun predict",
        description="Write each row's label and class probabilities as CSV, in FILE's order.",
    )
    options = parse(parser, argv, file_needed=True)
    model, rows = open_inputs(options)

    from desrun.cli.outputs import write_table  # Not at the top: --help must be quick.

    write_table(model.predictions(rows), options.output)
