"""A Telegram voice assistant for English, Malayalam and any mix of the two."""
