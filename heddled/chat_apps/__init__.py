"""Bots in Telegram, Slack and Teams: setting them up, listening, and who may say what."""
