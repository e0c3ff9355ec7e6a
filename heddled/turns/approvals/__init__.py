"""Requests for approval: what they are, who is told, who decides, and what a page shows of them."""
