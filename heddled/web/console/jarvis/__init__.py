"""Jarvis in the console. All of it is for admins, and only once one has turned it on."""
