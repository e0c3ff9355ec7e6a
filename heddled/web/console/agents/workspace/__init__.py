"""The tab "Files". Only for members and admins: it holds what colleagues attach in their chats."""
