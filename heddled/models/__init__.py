"""Model services: one file per wire protocol, their prices, and the stand-in."""
