"""The one list that the findings of every analysis come to."""
