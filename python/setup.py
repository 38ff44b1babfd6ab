"""Builds the command with Go, and puts it among the wheel's scripts. GOOS and GOARCH choose another platform."""

import os
import shutil
import subprocess
from pathlib import Path

from setuptools import Command, setup
from setuptools.command.bdist_wheel import bdist_wheel

REPOSITORY = Path(__file__).resolve().parent.parent
VERSION = os.environ.get("TFSHARD_VERSION", "0.dev0").removeprefix("v")

# The command is static, so one wheel suits every Python and both C libraries of Linux.
PLATFORMS = {
    "linux amd64": "manylinux2014_x86_64.musllinux_1_1_x86_64",
    "linux arm64": "manylinux2014_aarch64.musllinux_1_1_aarch64",
    "darwin amd64": "macosx_12_0_x86_64",
    "darwin arm64": "macosx_12_0_arm64",
}


def go(*arguments: str) -> str:
    if not shutil.which("go") or not (REPOSITORY / "go.mod").exists():
        raise SystemExit("building tfshard needs Go and the whole repository: install a wheel, or Go from go.dev")
    environment = {**os.environ, "CGO_ENABLED": "0"}
    return subprocess.check_output(["go", *arguments], cwd=REPOSITORY, env=environment, text=True)


class BuildCommand(Command):
    """Takes the place of build_scripts."""

    def initialize_options(self) -> None:
        self.build_dir = ""

    def finalize_options(self) -> None:
        self.build_dir = self.get_finalized_command("build").build_scripts

    def get_source_files(self) -> list[str]:
        return []

    def run(self) -> None:
        linking = f"-ldflags=-s -w -X github.com/tfshard/tfshard/cli.version={VERSION}"
        output = str(Path(self.build_dir, "tfshard").resolve())
        go("build", "-tags=disable_grpc_modules,nodynamic", linking, "-o", output, "./cli/tfshard")


class PlatformWheel(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        platform = " ".join(go("env", "GOOS", "GOARCH").split())
        if platform not in PLATFORMS:
            raise SystemExit(f"the Python package runs on {', '.join(PLATFORMS)}, and this is {platform}")
        return "py3", "none", PLATFORMS[platform]

    def write_wheelfile(self, wheelfile_base: str, generator: str = "setuptools") -> None:
        self.root_is_pure = False
        super().write_wheelfile(wheelfile_base, generator)


setup(
    version=VERSION,
    scripts=["tfshard"],
    cmdclass={"build_scripts": BuildCommand, "bdist_wheel": PlatformWheel},
)
