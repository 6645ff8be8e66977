name: python
version: 1.1.0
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
  python_version:
    type: version
    default: ""
    help: The oldest supported Python; empty for the current release
  package_manager:
    default: any
    choices: [any, uv, poetry, pdm, pipenv, pip]
    help: What installs and locks the dependencies
  test_runner:
    default: pytest
    choices: [pytest, unittest, django]
    help: What runs the tests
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
    # What the project promises to support comes before what its developers happen to run.
    python_version:
      - {file: pyproject.toml, key: project.requires-python, above: true}
      - {file: pyproject.toml, key: tool.poetry.dependencies.python, above: true}
      - {file: setup.cfg, line: python_requires, above: true}
      - {file: setup.py, line: python_requires, above: true}
      - {file: Pipfile, key: requires.python_version, above: true}
      - {file: Pipfile, key: requires.python_full_version, above: true}
      - {file: .python-version, above: true}
      - {file: .tool-versions, line: python, above: true}
      - {file: mise.toml, key: tools.python, above: true}
      - {file: .mise.toml, key: tools.python, above: true}
      - {file: "environment.y*ml", line: "- python", above: true}
      - {file: runtime.txt, above: true}
      - {file: Dockerfile, line: "FROM python:"}
    package_manager:
      - {file: uv.lock, above: true, value: uv}
      - {file: poetry.lock, above: true, value: poetry}
      - {file: pdm.lock, above: true, value: pdm}
      - {file: Pipfile, above: true, value: pipenv}
      - {file: pyproject.toml, contains: "[tool.poetry]", above: true, value: poetry}
      - {file: pyproject.toml, key: tool.uv, above: true, value: uv}
      - {file: "requirements*.txt", value: pip}
      - {file: "requirements/*.txt", value: pip}
    _run:
      - {given: {package_manager: [uv, poetry, pdm, pipenv]}, value: "{package_manager} run"}
    test_runner:
      - {dependency: pytest, above: true, value: pytest}
      - {dependency: pytest-django, above: true, value: pytest}
      - {file: pyproject.toml, key: tool.pytest, above: true, value: pytest}
      - {file: pytest.ini, above: true, value: pytest}
      - {file: pytest.toml, above: true, value: pytest}
      - {file: uv.lock, contains: 'name = "pytest"', above: true, value: pytest}
      - {file: poetry.lock, contains: 'name = "pytest"', above: true, value: pytest}
      - {file: pdm.lock, contains: 'name = "pytest"', above: true, value: pytest}
      - {file: conftest.py, value: pytest}
      - {file: "test*/conftest.py", value: pytest}
      - {file: tox.ini, contains: pytest, value: pytest}
      - {file: noxfile.py, contains: pytest, value: pytest}
      - {file: "setup.*", contains: pytest, value: pytest}
      - {file: ".github/workflows/*.y*ml", contains: pytest, value: pytest}
      - {file: "test*/test*.py", contains: pytest, value: pytest}
      - {file: manage.py, value: django}
      - {file: "test*/test*.py", contains: TestCase, value: unittest}
    test_command:
      - {given: {test_runner: django}, value: "{_run} python manage.py test"}
      # Discovery enters only packages, so a plain folder must be named.
      - {given: {test_runner: unittest}, file: "test*/__init__.py", value: "{_run} python -m unittest"}
      - {given: {test_runner: unittest}, file: tests, value: "{_run} python -m unittest discover -s tests"}
      - {given: {test_runner: unittest}, file: test, value: "{_run} python -m unittest discover -s test"}
      - {given: {test_runner: pytest}, value: "{_run} pytest"}
      # Django's tests run beside manage.py. With no command here, that folder's is taken.
      - {file: "*/manage.py", value: ""}
      - {given: {package_manager: [uv, poetry, pdm, pipenv]}, value: "{_run} pytest"}
    lint_command:
      - {dependency: ruff, above: true, value: "{_run} ruff check ."}
      - {dependency: flake8, above: true, value: "{_run} flake8"}
      - {file: .flake8, value: "{_run} flake8"}
      - {file: setup.cfg, contains: "[flake8]", value: "{_run} flake8"}
      - {file: tox.ini, contains: "[flake8]", value: "{_run} flake8"}
      - {file: pyproject.toml, key: tool.ruff, above: true, value: "{_run} ruff check ."}
      - {file: ruff.toml, above: true, value: "{_run} ruff check ."}
      - {file: .ruff.toml, above: true, value: "{_run} ruff check ."}
      - {file: .pre-commit-config.yaml, contains: ruff, value: "{_run} ruff check ."}
      - {value: ""}
    typecheck_command:
      - {dependency: mypy, above: true, value: "{_run} mypy ."}
      - {dependency: pyright, above: true, value: "{_run} pyright"}
      - {dependency: basedpyright, above: true, value: "{_run} basedpyright"}
      - {dependency: ty, above: true, value: "{_run} ty check"}
      - {file: pyrightconfig.json, value: "{_run} pyright"}
      - {file: pyproject.toml, key: tool.pyright, value: "{_run} pyright"}
      - {file: pyproject.toml, key: tool.mypy, above: true, value: "{_run} mypy ."}
      - {file: mypy.ini, above: true, value: "{_run} mypy ."}
      - {file: .mypy.ini, above: true, value: "{_run} mypy ."}
      - {file: setup.cfg, contains: "[mypy]", value: "{_run} mypy ."}
      - {file: .pre-commit-config.yaml, contains: mypy, value: "{_run} mypy ."}
      - {value: ""}
lint:
  # Its first paragraph and its triggers are written to serve as its description.
  ignore: [python-packaging-and-imports/no-description]
