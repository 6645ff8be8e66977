name: python
version: 1.0.0
description: Python procedures for asyncio, typing, pytest and packaging.
license: MIT
extends: [base]
vars:
  test_command:
    default: pytest
    help: Runs the whole test suite once
  lint_command:
    default: ruff check .
    help: Runs the linter without changing files
  typecheck_command:
    default: mypy .
    help: Runs the type checker
detect:
  when:
    - {file: pyproject.toml}
    - {file: setup.py}
    - {file: setup.cfg}
    - {file: "requirements*.txt"}
    - {file: "requirements/*.txt"}
    - {file: Pipfile}
    - {file: manage.py}
    # conda also serves R and other languages.
    - {file: "environment.y*ml", contains: python}
    - {file: "environment.y*ml", contains: "- pip"}
  vars:
    test_command:
      - {file: uv.lock, contains: 'name = "pytest"', value: uv run pytest}
      - {file: uv.lock, dependency: django, value: uv run python manage.py test}
      - {file: uv.lock, value: uv run pytest}
      - {file: poetry.lock, contains: 'name = "pytest"', value: poetry run pytest}
      - {file: poetry.lock, dependency: django, value: poetry run python manage.py test}
      - {file: poetry.lock, value: poetry run pytest}
      - {file: pdm.lock, contains: 'name = "pytest"', value: pdm run pytest}
      - {file: pdm.lock, dependency: django, value: pdm run python manage.py test}
      - {file: pdm.lock, value: pdm run pytest}
      - {file: pyproject.toml, contains: "[tool.poetry]", value: poetry run pytest}
      - {file: Pipfile, value: pipenv run pytest}
      - {dependency: pytest, value: pytest}
      - {dependency: pytest-django, value: pytest}
      - {file: manage.py, value: python manage.py test}
    lint_command:
      - {file: uv.lock, dependency: ruff, value: uv run ruff check .}
      - {file: uv.lock, dependency: flake8, value: uv run flake8}
      - {file: poetry.lock, dependency: ruff, value: poetry run ruff check .}
      - {file: poetry.lock, dependency: flake8, value: poetry run flake8}
      - {file: pdm.lock, dependency: ruff, value: pdm run ruff check .}
      - {file: pdm.lock, dependency: flake8, value: pdm run flake8}
      - {file: pyproject.toml, contains: "[tool.poetry]", dependency: ruff, value: poetry run ruff check .}
      - {file: pyproject.toml, contains: "[tool.poetry]", dependency: flake8, value: poetry run flake8}
      - {dependency: ruff, value: ruff check .}
      - {dependency: flake8, value: flake8}
      - {file: .flake8, value: flake8}
      - {file: setup.cfg, contains: "[flake8]", value: flake8}
      - {file: tox.ini, contains: "[flake8]", value: flake8}
      - {file: uv.lock, value: uv run ruff check .}
      - {file: poetry.lock, value: poetry run ruff check .}
      - {file: pdm.lock, value: pdm run ruff check .}
    typecheck_command:
      - {file: uv.lock, dependency: mypy, value: uv run mypy .}
      - {file: uv.lock, dependency: pyright, value: uv run pyright}
      - {file: poetry.lock, dependency: mypy, value: poetry run mypy .}
      - {file: poetry.lock, dependency: pyright, value: poetry run pyright}
      - {file: pdm.lock, dependency: mypy, value: pdm run mypy .}
      - {file: pdm.lock, dependency: pyright, value: pdm run pyright}
      - {file: pyproject.toml, contains: "[tool.poetry]", dependency: mypy, value: poetry run mypy .}
      - {file: pyproject.toml, contains: "[tool.poetry]", dependency: pyright, value: poetry run pyright}
      - {dependency: mypy, value: mypy .}
      - {dependency: pyright, value: pyright}
      - {file: pyrightconfig.json, value: pyright}
      - {file: pyproject.toml, contains: "[tool.pyright]", value: pyright}
      - {file: uv.lock, value: uv run mypy .}
      - {file: poetry.lock, value: poetry run mypy .}
      - {file: pdm.lock, value: pdm run mypy .}
lint:
  # Its first paragraph and its triggers are written to serve as its description.
  ignore: [python-packaging-and-imports/no-description]
