"""adze as an agent in Harbor: `harbor run --agent adze.harbor:Agent --model PROVIDER/MODEL`."""

import json
import shlex
from typing import Any

from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed.base import BaseInstalledAgent, with_prompt_template
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext

from adze import program

PROGRAM = "/installed-agent/adze"


class Agent(BaseInstalledAgent):
    """`--agent-kwarg flags=…` gives it further flags."""

    capabilities = AgentCapabilities(atif=True)

    def __init__(self, *arguments: Any, flags: str = "", **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._flags = shlex.split(flags)

    @staticmethod
    def name() -> str:
        return "adze"

    def get_version_command(self) -> str:
        return f"{PROGRAM} --version"

    def parse_version(self, stdout: str) -> str:
        return stdout.strip().removeprefix("adze ")

    async def install(self, environment: BaseEnvironment) -> None:
        await environment.upload_file(program(), PROGRAM)
        await self.exec_as_root(environment, f"chmod 755 {PROGRAM}")

    @with_prompt_template
    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        provider, slash, model = (self.model_name or "").partition("/")
        if not slash:
            raise ValueError("adze needs --model PROVIDER/MODEL.")
        names = [f"{provider.upper()}_{end}" for end in ("API_KEY", "AUTH_TOKEN", "BASE_URL")] + ["ADZE_API_KEY"]
        keys = {name: value for name in names if (value := self._get_env(name))}
        (self.logs_dir / "instruction.md").write_text(instruction)
        await environment.upload_file(self.logs_dir / "instruction.md", "/installed-agent/instruction.md")
        # The task's container is the sandbox. A limit or a failed turn is for the verifier to judge.
        run = shlex.join(
            [PROGRAM, "--yolo", "--json", "--provider", provider, "--model", model, *self._flags, "-p", "-"]
        )
        logs = shlex.quote(str(self.environment_logs_dir))
        script = f"""{run} < /installed-agent/instruction.md > {logs}/events.jsonl; code=$?
            {PROGRAM} sessions export --format atif > {logs}/trajectory.json
            test $code != 2"""
        await self.exec_as_agent(environment, script, env=keys)

    def populate_context_post_run(self, context: AgentContext) -> None:
        trajectory = self.logs_dir / "trajectory.json"
        if not trajectory.exists() or trajectory.stat().st_size == 0:
            return
        totals = json.loads(trajectory.read_text())["final_metrics"]
        context.n_input_tokens = totals["total_prompt_tokens"]
        context.n_cache_tokens = totals["total_cached_tokens"]
        context.n_output_tokens = totals["total_completion_tokens"]
        context.cost_usd = totals.get("total_cost_usd")
