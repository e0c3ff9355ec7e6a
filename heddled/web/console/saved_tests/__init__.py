"""Saved tests. They may hold colleagues' chats, so all but Not right is for those who build."""
