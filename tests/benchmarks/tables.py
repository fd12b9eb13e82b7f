"""Printing a benchmark's results."""


def print_table(title, rows):
    """A Markdown table under a heading, from dictionaries with the same keys. Rows show as they come."""
    print(f"### {title}\n")
    for index, row in enumerate(rows):
        if index == 0:
            print("| " + " | ".join(row) + " |\n" + "|---" * len(row) + "|")
        print("| " + " | ".join(map(str, row.values())) + " |", flush=True)
    print()
