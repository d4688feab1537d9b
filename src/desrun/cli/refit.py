"""`desrun refit`: give a saved model edited rules, and fit their weights."""

from desrun.cli.arguments import Parser, user_path
from desrun.cli.model_arguments import ModelCommand, add_model_argument, add_settings_argument
from desrun.cli.startup import importing


def main(argv: list[str]) -> None:
    """Run the command with the arguments `argv`."""
    parser = Parser(
        prog="desrun refit",
        description="Make a new model of exactly the rules in RULES, with weights fitted to DATA.",
        epilog="Write the file to edit with: desrun explain MODEL -o rules.txt",
    )
    add_model_argument(parser)
    parser.add_argument("file", type=user_path, metavar="DATA", help="labelled rows to fit on")
    parser.add_argument("rules", type=user_path, metavar="RULES", help="a .txt, .csv or .json file")
    add_settings_argument(parser)
    parser.add_argument("-o", "--output", type=user_path, required=True, help="the new model file")
    options = parser.parse_intermixed_args(argv)

    with importing():  # Not at the top: --help must be quick.
        from desrun.console.progress import print_lines

    with ModelCommand(options, writes_model=True) as command:
        model = command.load_model().refit(options.file, options.rules, **command.reading)
        model.save(options.output)
    print_lines(model.estimator.rules_text())
    print_lines(f"Refitted on {model.provenance['n_train']:,} rows\nModel: {options.output}")
