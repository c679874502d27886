"""What an operator does around the bot: setting it up, checking it and backing it up."""
