"""The ways out to other machines, and the guard on them."""
