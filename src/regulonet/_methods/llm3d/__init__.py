"""LLM3D and MGSI (Geeven et al. 2011): binding sites that are associated with a gene set and an expression cluster.

`inputs` classifies the genes and `contingency` counts them. `loglinear` and `model_selection` are LLM3D's tests, and
`mgsi` is the simpler one. `tables` builds the networks and result tables.
"""
