# Short names for the commands of README.md and CONTRIBUTING.md.
.PHONY: demo test lint docs benchmarks
UV = .venv-uv/bin/uv

demo: .venv/installed
	.venv/bin/regulonet demo

test: .venv/installed
	.venv/bin/pytest -n auto

lint: .venv/installed
	.venv/bin/ruff check . && .venv/bin/ruff format --check . && .venv/bin/mypy && .venv/bin/lint-imports

docs: .venv/installed
	.venv/bin/sphinx-build -W docs docs/_build

benchmarks: .venv/installed
	$(UV) pip install -q -r benchmarks/requirements.txt && .venv/bin/python -m benchmarks

.venv/installed: pyproject.toml
	python3 -m venv .venv-uv && .venv-uv/bin/pip install -q uv
	$(UV) sync -q --inexact --extra test --extra lint --extra docs && touch $@
