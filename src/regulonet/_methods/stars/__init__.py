"""mLASSO-StARS (Miraldi et al. 2019)."""
