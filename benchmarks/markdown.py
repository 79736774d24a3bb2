"""Tables in the form that the docs hold them, printed a row at a time."""


def print_header(*cells: str) -> None:
    print_row(*cells)
    print("|---" * len(cells) + "|")


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)
