"""A real SWE-bench instance and its official script, in an image laid out like the official one."""

import json
import subprocess

import pytest
import rattler

from pixelide import AsyncEnv
from pixelide.runtime.places import cache_dir
from pixelide.tasks.catalog import find_task
from pixelide.tasks.repositories.releases import release
from tests.backends import foreign_image, require
from tests.repositories import imports, write_lines
from tests.support import bash, played, shared

INSTANCE = "pallets__flask-4992"
CONDA = "/opt/miniconda3"
STEPS = f"""\
RUN apt-get update && apt-get install -y --no-install-recommends git
COPY conda {CONDA}
COPY testbed /testbed
ENV PATH={CONDA}/bin:$PATH
WORKDIR /testbed/
RUN git init -q && git add -A && git -c user.name=a -c user.email=a@localhost commit -qm release \
 && chmod -R 777 . && git config core.fileMode false \
 && echo /testbed/src >{CONDA}/envs/testbed/lib/python3.11/site-packages/flask.pth \
 && echo 'source {CONDA}/etc/profile.d/conda.sh && conda activate testbed' >~/.bashrc
"""


def record_in(name):
    rows = map(json.loads, shared(f"swe-bench/{name}").read_text().splitlines())
    return next(row for row in rows if row["instance_id"] == INSTANCE)


async def lay_out(folder, offline):
    for place, specs in (("", ["conda"]), ("/envs/testbed", ["python 3.11.*", "pip"])):
        gateway = rattler.Gateway(cache_dir=cache_dir() / "repodata")
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], specs, gateway=gateway, virtual_packages=machine)
        where = {"cache_dir": cache_dir() / "packages", "alternative_target_prefix": CONDA + place}
        await rattler.install(records, folder / f"conda{place}", **where)
    programs = folder / "conda/envs/testbed/bin"
    subprocess.run([programs / "python", "-m", "pip", "install", "-q", *offline["dependencies"]], check=True)
    launcher = (programs / "pytest").read_text().replace(str(folder / "conda"), CONDA)
    (programs / "pytest").write_text(launcher)
    for name, path in release(offline["source"], offline["package"], offline["version"]).items():
        (folder / "testbed" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "testbed" / name).write_bytes(path.read_bytes())


@pytest.mark.heavy
@pytest.mark.timeout(1200)
async def test_the_official_script_passes_with_the_fix_and_fails_without(tmp_path):
    require("docker")
    await lay_out(tmp_path / "image", record_in("offline.jsonl"))
    with foreign_image(STEPS, tmp_path / "image") as image:
        record = record_in("lite.test.jsonl") | {"image": image}
        imports("swe-bench", write_lines(tmp_path / "records/test.jsonl", [record]))
        task, options = find_task(f"swe-bench/{INSTANCE}"), {"mode": "text", "backend": "docker"}
        async with AsyncEnv(task, **options) as env:
            await env.reset()
            seen = await env.step(
                bash("id -un; python -c 'import flask, sys; print(sys.prefix, flask.__file__)'")
            )
            assert seen.obs.text.split() == [
                "root",
                f"{CONDA}/envs/testbed",
                "/testbed/src/flask/__init__.py",
            ]
            assert (await env.grade()).score == 0
        grade = (await played(task, tmp_path / "traces", options, agent="reference")).episode.grade
        assert (grade.score, grade.metrics["audited"]) == (1, 1), grade.explanation
