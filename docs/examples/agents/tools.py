"""The example agents' one function."""

ORDERS = {
    "1001": {"item": "kettle", "days_since_delivery": 12, "opened": False},
    "1002": {"item": "headphones", "days_since_delivery": 45, "opened": True},
}


def find_order(number: str) -> dict:
    """Look up an order by its number."""
    return ORDERS.get(number, {"error": f"there is no order {number}"})
