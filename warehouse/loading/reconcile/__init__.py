"""Replays a source's deliveries in order, to find which version of each order stands."""
