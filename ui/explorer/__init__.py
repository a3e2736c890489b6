"""The explorer: a Streamlit front for the Python interface. Nothing here imports torch."""
