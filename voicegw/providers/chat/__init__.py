"""Chat models: one server, the local demo, and the chains that make several look like one."""
