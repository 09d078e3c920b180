"""The weighted lasso solver."""
