from pathlib import Path


def order(item: str):
    """Orders an item."""
    with Path("orders").open("a", encoding="utf-8") as file:
        print(item, file=file)
    return "ordered"
