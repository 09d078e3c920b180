test_that("rn_setup() returns an interpreter that has regulonet", {
  expect_true(has_regulonet(rn_setup()))
})

test_that("source is never resolved as a PyPI name", {
  for (name in c("regulonet", "regulonet==0.1.0", "--upgrade regulonet")) {
    previous_directory <- setwd(input_directory)
    expect_error(rn_setup(source = name, envname = get_input_path("env")), "not on PyPI")
    setwd(previous_directory)
  }
  expect_false(dir.exists(get_input_path("env")))
  expect_equal(as_pip_requirement(input_directory), normalizePath(input_directory))
  expect_equal(as_pip_requirement("https://example.org/regulonet"), "git+https://example.org/regulonet")
  expect_equal(as_pip_requirement("git@example.org:lab/regulonet.git"), "git+ssh://git@example.org/lab/regulonet.git")
  expect_equal(as_pip_requirement("https://example.org/regulonet.whl"), "https://example.org/regulonet.whl")
})

test_that("an interpreter without regulonet raises an error with a hint", {
  expect_error(rn_setup(python = get_input_path("no-python")), "not installed for .*no-python.*rn_setup\\(source")
})
