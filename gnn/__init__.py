"""Graph networks: R-GCN-BKG, CRGNN and CorpTree. Tensors in, tensors out."""
