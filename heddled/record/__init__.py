"""What is written down, and the values it is made of. Imports nothing else of Heddled."""
