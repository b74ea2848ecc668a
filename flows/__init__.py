"""The month runner and the Prefect flows around it."""
