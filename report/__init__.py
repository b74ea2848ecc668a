"""The monthly report and the exports."""
