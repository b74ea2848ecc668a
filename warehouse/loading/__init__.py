"""From the inbox to `core`: the archive, staging, identity and the derivation in SQL."""
