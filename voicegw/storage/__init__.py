"""The schema, its migrations, and the connection that queries run on."""
