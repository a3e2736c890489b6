"""Telling an embedding model from a risk model."""


def is_embedding_model(model: object) -> bool:
    """Whether ``model`` is the name or the class of a PyKEEN model.

    The answer for a name or a class imports PyKEEN, which takes seconds, so rule out the risk models first.
    """
    if not isinstance(model, str | type):
        return False
    from embeddings.models import is_model

    return is_model(model)
