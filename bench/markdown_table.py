"""Prints a table in Markdown, a row at a time."""


def print_head(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|---|" + "--:|" * (len(titles) - 1))


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)
