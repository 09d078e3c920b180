library(testthat)
library(regulonet)

test_check("regulonet")
