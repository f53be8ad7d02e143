"""An exported Kubeflow pipeline, with its commands inside a real image that buildah builds."""

import os
import shutil
from pathlib import Path

import pytest
import yaml
from kubeflow_walker import Walker
from support import PENGUINS, ROOT, built, penguins_csv, run, step, stored


@pytest.fixture
def buildah(tmp_path):
    def call(*words, **options):
        places = ("--root", tmp_path / "images", "--runroot", tmp_path / "running")
        return run("buildah", *places, "--storage-driver=vfs", *words, **options)

    yield call
    call("rm", "--all")


def build_image(buildah):
    """The Dockerfile's first stage needs a registry, so the local compiler stands in for it."""
    Path("context/build").mkdir(parents=True)
    compiler = ("g++", "-std=c++20", "-static", "-DSTEPBIND_COMPILED", f"-I{ROOT}/include")
    source = ROOT / "examples/penguins/penguins.cpp"
    run(*compiler, source, built("libstepbind.a"), "-o", "context/build/penguins")
    recipe = (ROOT / "examples/penguins/Dockerfile").read_text()
    first_stage = "FROM scratch AS build\nCOPY build /\n"
    Path("context/Dockerfile").write_text(first_stage + recipe[recipe.rindex("FROM ") :])
    buildah("build", "--isolation=chroot", "--pull-never", "--tag=penguins", "context")


def test_the_images_own_export_gives_the_local_result_inside_it(buildah):
    build_image(buildah)
    container = buildah("from", "--pull-never", "penguins").stdout.strip()
    os.mkdir("work")
    shutil.copy(penguins_csv(), "work/penguins.csv")
    step(PENGUINS, "simple", "--penguins=work/penguins.csv", "--epochs=50")
    expected = stored("accuracy")
    os.chdir("work")

    def inside(*words, **options):
        mount = ("--volume", f"{os.getcwd()}:/work", "--workingdir=/work")
        return buildah("run", "--isolation=chroot", *mount, container, "--", *words, **options)

    spec = inside("penguins", "export", "kfp", "simple", "--image=penguins", "--import-inputs")
    walker = Walker(yaml.safe_load(spec.stdout), start=inside)
    assert walker.run(penguins="penguins.csv", epochs=50)["accuracy"] == expected
    assert len(walker.ran) == 4
