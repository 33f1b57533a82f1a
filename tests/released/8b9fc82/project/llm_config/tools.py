"""The team's tools. A model is shown each function's name, docstring and annotated arguments."""

import re

# Made-up sample data. Put a query to your own system in its place.
ORDERS = {
    "A-1001": "a teapot, delivered on 3 March",
    "A-1002": "two wool blankets, held at the depot because the address has no house number",
    "A-1003": "a desk lamp, out of stock until 20 March",
}


def look_up_order(order_number: str) -> str:
    """Say what an order holds and where it is. An order number looks like A-1000."""
    found = re.search(r"A-\d+", order_number.upper())
    if found and found[0] in ORDERS:
        return f"Order {found[0]} (sample data): {ORDERS[found[0]]}."
    return "The book has no such order. Ask the customer for the number on their receipt."
