"""The tables that several packages or analyses share. An analysis declares its own."""
