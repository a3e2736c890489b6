"""What a user of PyKEEN's pipeline needs from this package, in one import."""

from embeddings.evaluator import FastEvaluator
from embeddings.loops import SharedNegativesLoop
from embeddings.models import TransD, TransE, TransH

__all__ = ["FastEvaluator", "SharedNegativesLoop", "TransD", "TransE", "TransH"]
