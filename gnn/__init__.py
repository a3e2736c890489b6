"""Graph networks on PyG's data: R-GCN-BKG, CRGNN and CorpTree, their layers, a sampler and a trainer."""
