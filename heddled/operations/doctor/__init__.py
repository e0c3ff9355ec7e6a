"""What is wrong with this Heddled, and how to put it right. One file for each kind of check."""
