"""Builds the ROS interfaces for pip, with the same CMakeLists.txt as colcon.

Without the ROS wheels or a C++ compiler, or with AQUA_NO_ROS=1, the result is the
pure-Python offline product.
"""

import importlib.util
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import Distribution, Extension, setup
from setuptools.command.build_ext import build_ext

NAME = "aqua_sensing"
ROOT = Path(__file__).parent.resolve()
BORROWED = ROOT / "cmake" / "borrowed"
AMENT = importlib.util.find_spec("ament_package")


def build_package(source, work, stage):
    # Under pip's build isolation the build requirements are not in sys.prefix.
    prefix = Path(AMENT.origin).parents[4]
    environment = dict(os.environ, AMENT_PREFIX_PATH=str(prefix))
    definitions = {
        "BUILD_TESTING": "OFF",
        "BUILT_BY_PIP": "ON",
        # Message code only copies fields, and compiles in half the time unoptimised.
        "CMAKE_BUILD_TYPE": "None",
        "CMAKE_INSTALL_PREFIX": stage,
        "CMAKE_PREFIX_PATH": prefix,
        "Python3_EXECUTABLE": sys.executable,
    }
    options = ["--no-warn-unused-cli"] + [f"-D{key}={value}" for key, value in definitions.items()]
    for arguments in (
        ["-S", source, "-B", work, "-GNinja", *options],
        ["--build", work, "--target", "install/strip"],
    ):
        subprocess.run(["cmake", *arguments], check=True, env=environment)


def borrowed_source(name, parent):
    """Make a ROS package of another project's message definitions."""
    source = shutil.copytree(BORROWED / name, parent / name)
    for template in BORROWED.glob("*.in"):
        text = template.read_text().replace("@NAME@", name).replace("@ROOT@", ROOT.as_posix())
        (source / template.stem).write_text(text)
    return source


class BuildInterfaces(build_ext):
    def run(self):
        work = Path(self.build_temp).resolve() / "cmake"
        shutil.rmtree(work, ignore_errors=True)  # Its cache names a deleted build environment.
        stage = work / "stage"
        borrowed = [folder.name for folder in BORROWED.iterdir() if folder.is_dir()]
        sources = {NAME: ROOT} | {name: borrowed_source(name, work / "source") for name in borrowed}
        # Configuring a package uses one core, and takes as long as compiling a small one.
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda name: build_package(sources[name], work / name, stage), sources))

        # Our generated modules join the package: in the wheel, or in place if editable.
        generated = next(stage.glob(f"lib/python*/site-packages/{NAME}"))
        shutil.copytree(
            generated,
            (ROOT if self.editable_mode else Path(self.build_lib)) / NAME,
            ignore=lambda folder, names: [
                name
                for name in names
                if name.endswith((".c", "__pycache__"))
                or Path(folder, name) == generated / "__init__.py"
            ],
            dirs_exist_ok=True,
        )

        # Type support, the executable and the ament index go to the environment's prefix.
        patterns = ["lib/*.so", f"lib/{NAME}/*", "share/**/*"]
        patterns += [f"lib/python*/site-packages/{name}/**/*" for name in borrowed]
        self.distribution.data_files[:] = [
            (str(file.parent.relative_to(stage)), [str(file)])
            for pattern in patterns
            for file in stage.glob(pattern)
            if file.is_file() and file.suffix not in (".c", ".pyc")
        ]

    def get_outputs(self):
        return []

    def get_output_mapping(self):
        return {}


class WithEditableData(Distribution):
    def has_data(self):  # An editable wheel skips data_files without this.
        return True


if AMENT and shutil.which(os.environ.get("CXX", "c++")) and not os.environ.get("AQUA_NO_ROS"):
    setup(
        distclass=WithEditableData,
        ext_modules=[Extension(f"{NAME}._interfaces", [])],  # Makes it a platform wheel.
        cmdclass={"build_ext": BuildInterfaces},
        data_files=[(f"share/{NAME}", ["package.xml"])],  # Not empty, so that install_data runs.
    )
else:
    setup()
