"""An environment for Harbor on bubblewrap, in place of a container."""

import asyncio
import shutil
import tempfile
from pathlib import Path

from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities


class Box(BaseEnvironment):
    capabilities = EnvironmentCapabilities()

    @staticmethod
    def type():
        return "box"

    def _validate_definition(self):
        pass

    async def start(self, force_build):
        self.root = Path(tempfile.mkdtemp())
        for name in ("app", "root", "tmp", "logs/agent", "logs/verifier", "logs/artifacts"):
            (self.root / name).mkdir(parents=True)

    async def stop(self, delete):
        shutil.rmtree(self.root)

    def inside(self, path):
        return self.root / str(path).lstrip("/")

    async def upload_file(self, source_path, target_path):
        shutil.copy(source_path, self.inside(target_path))

    async def upload_dir(self, source_dir, target_dir):
        shutil.copytree(source_dir, self.inside(target_dir), dirs_exist_ok=True)

    async def download_file(self, source_path, target_path):
        shutil.copy(self.inside(source_path), target_path)

    async def download_dir(self, source_dir, target_dir):
        shutil.copytree(self.inside(source_dir), target_dir, dirs_exist_ok=True)

    async def exec(self, command, cwd=None, env=None, timeout_sec=None, user=None):
        system = [word for name in ("/usr", "/bin", "/lib", "/lib64", "/etc") for word in ("--ro-bind-try", name, name)]
        words = [
            "--bind",
            self.root,
            "/",
            *system,
            "--dev",
            "/dev",
            "--ro-bind",
            "/proc",
            "/proc",
            "--chdir",
            cwd or "/app",
        ]
        variables = {"PATH": "/usr/bin:/bin", "HOME": "/root"} | (self._merge_env(env) or {})
        pipes = {"stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.PIPE}
        child = await asyncio.create_subprocess_exec("bwrap", *words, "bash", "-c", command, env=variables, **pipes)
        out, err = await child.communicate()
        return ExecResult(stdout=out.decode(), stderr=err.decode(), return_code=child.returncode)
