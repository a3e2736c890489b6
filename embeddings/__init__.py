"""PyKEEN models, with a fast training loop and ranker behind PyKEEN's interfaces, for CPU and CUDA.

The kernels (``embedding``, ``trainer``, ``ranking``) work on plain tensors. They do not import PyKEEN,
which takes seconds, so commands that only use a trained TransE, TransH or TransD start without it.
"""

from kg.workspace import house_pykeen

house_pykeen()
