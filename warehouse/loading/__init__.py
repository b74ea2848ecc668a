"""From the inbox to `core`: staging, the replay of deliveries, identity and the derivation in SQL."""
