"""`desrun list`: what can be chosen."""

from desrun.cli.arguments import Parser
from desrun.config.choices import GROUPS, choices, description, shadowed, user_folders
from desrun.core.errors import check_choice


def main(argv: list[str]) -> None:
    parser = Parser(prog="desrun list", description="Show what can be chosen, one line each.")
    parser.add_argument("group", nargs="?", help=f"only this group: {', '.join(GROUPS)}")
    parser.add_config_dir()
    options = parser.parse_args(argv)
    folders = user_folders(options.config_dir)
    groups = [options.group.removesuffix("s")] if options.group else list(GROUPS)
    check_choice("group", groups[0], GROUPS)

    sections = []
    for group in groups:
        files = choices(group, folders)
        width = max(map(len, files), default=0)
        lines = [f"{group}="]
        for name, path in files.items():
            hidden = shadowed(group, name, folders)
            warning = f" [hides your {hidden}: rename yours]" if hidden else ""
            lines.append(f"  {name:{width}}  {description(path)}{warning}".rstrip())
        sections.append("\n".join(lines))
    print("\n\n".join(sections))
