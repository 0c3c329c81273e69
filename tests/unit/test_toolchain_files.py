"""A task's toolchain.toml can name packages, and nothing of the host."""

import pytest

from pixelide import TaskError
from pixelide.runtime.pins import environment, own_files

PYTHON = 'pins = { python = "3.12.*" }\n'


def written(folder, text):
    (folder / "toolchain.toml").write_text(text)
    return str(folder / "toolchain.toml")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PYTHON + 'patches = [{ file = "../x", old = "a", new = "b" }]', "patches"),
        (PYTHON + 'requirement = ["pytest"]', "requirements"),
        (PYTHON + 'requirements = ["--no-binary=:all:"]', "not allowed"),
        (PYTHON + 'requirements = ["a @ https://example.invalid/a"]', "not allowed"),
        (PYTHON + 'requirements = ["./a"]', "not allowed"),
        (PYTHON + 'requirements = ["a-1.0.tar.gz"]', "not allowed"),
        (PYTHON + 'requirements = ["a\\n-e ."]', "not allowed"),
        (PYTHON + 'pip = { "-e" = "1" }', "package's name"),
        (PYTHON + 'env = { "A=B" = "c" }', "variable's name"),
        ('pins = { "other::python" = "3" }', "package's name"),
        ('pins = { python = "3[channel=other]" }', "version"),
        ('pins = { make = "4.4.1" }\nrequirements = ["pytest"]', "python"),
        ('folder = "../other"', "beside"),
        ("", "pins"),
    ],
)
def test_what_could_reach_the_host_is_refused(tmp_path, text, cause):
    with pytest.raises(TaskError, match=cause):
        environment(written(tmp_path, text))


def test_requirements_are_written_as_for_pip(tmp_path):
    wanted = [
        "pytest",
        "requests[socks] >=2,<3",
        "zope.interface~=6.1",
        'tomli==2.*; python_version < "3.11"',
    ]
    assert environment(written(tmp_path, f"{PYTHON}requirements = {wanted!r}")).requirements == wanted


@pytest.mark.parametrize("folder", ["outside", "hidden", "alias", "missing"])
def test_a_toolchains_folder_is_neither_a_secret_nor_elsewhere(tmp_path, folder):
    (tmp_path / "hidden").mkdir()
    (tmp_path / "alias").symlink_to("hidden")
    (tmp_path / "outside").symlink_to(tmp_path.parent)
    with pytest.raises(TaskError, match="beside it"):
        own_files(written(tmp_path, f'folder = "{folder}"'))
