import os
import subprocess
from zipfile import ZipFile

import pytest

from pixelide.runtime import conda, pack_bridge

WHEEL = {
    "tiny.py": "def main(): pass\n",
    "tiny-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n",
    "tiny-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "tiny-1.dist-info/entry_points.txt": "[console_scripts]\ntiny = tiny:main\n",
    "tiny-1.dist-info/RECORD": "",
}


@pytest.mark.heavy
def test_a_packs_bridge_names_no_path_of_this_machine_and_keeps_the_users_modules(monkeypatch, tmp_path):
    with ZipFile(wheel := tmp_path / "tiny-1-py3-none-any.whl", "w") as archive:
        for name, text in WHEEL.items():
            archive.writestr(name, text)
    monkeypatch.setattr(pack_bridge, "_installable", lambda _: wheel)
    python = conda.installed("python")
    (pack := tmp_path / "pack").mkdir()
    pack_bridge.add_bridge(pack, python, [])
    files = [path for path in pack.rglob("*") if path.is_file()]
    assert not [file for file in files for own in (python, tmp_path) if os.fsencode(own) in file.read_bytes()]

    (pack / python.name).symlink_to(python)
    (tmp_path / "mine.py").write_text("")
    variables = os.environ | {"PYTHONPATH": str(tmp_path)}
    subprocess.run([pack / "bin/python", "-c", "import mine, tiny"], env=variables, check=True)
