"""TransE, TransH and TransD: one trainer and one ranker on tensors, for CPU and CUDA.

Only ``embeddings.pykeen_models`` imports PyKEEN, which takes seconds.
"""

from embeddings.embedding import Embedding
from embeddings.vectors import fold_in, node_vectors, quick_fit

__all__ = ["Embedding", "fold_in", "node_vectors", "quick_fit"]
