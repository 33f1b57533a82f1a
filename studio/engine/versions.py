"""Which version of a team a job was sent to, so that no worker plays it on an older one."""

import asyncio
import json
from typing import Any

from studio.config.fingerprint import fingerprint
from studio.config.team import Team
from studio.engine.delivery import Delivery
from studio.errors import ConfigError
from studio.storage import jobs
from studio.storage.connections import connected
from studio.storage.line import Line
from studio.text import digest

CHECKS = ("check_input", "check_output")


def stamp_of(team: Team) -> dict[str, Any]:
    """What a job carries. The models stand apart, as a worker may be given others than its sender has."""
    parts, models, guards = [], [], []
    for name, role in sorted(team.roles.items()):
        agent = role.agent
        guards += [f"{name}'s needs_approval for {each}" for each in sorted(role.needs_approval)]
        guards += [f"{name}'s must_call of {each}" for each in role.must_call]
        guards += [f"{name}'s {key}" for key in CHECKS if getattr(agent, key)]
        code = [tool.function.version for tool in role.tools.values() if tool.function]
        code += [fingerprint(getattr(agent, key)) for key in CHECKS]
        parts.append([name, role.prompt, role.schemas, code])
        models.append([[each for each in agent.models if isinstance(each, str)], agent.temperature])
    version = digest(json.dumps([parts, guards], sort_keys=True, default=str))
    return {"version": version, "models": digest(json.dumps(models)), "guards": guards}


async def why_older(line: Line, queue: str, own: dict[str, Any], sent_to: dict[str, Any]) -> str | None:
    """How a worker's team shows itself to be older than a job's, if it does."""
    if own["version"] == sent_to["version"]:
        return None
    if lacking := [guard for guard in sent_to["guards"] if guard not in own["guards"]]:
        return f"lacks {lacking[0]}"
    own_time, their_time = [await jobs.first_seen(line, queue, each["version"]) for each in (own, sent_to)]
    return "is an earlier version" if own_time < their_time else None


class Roster:
    """The team that a worker plays. It is read again when a job was sent to another version of it."""

    def __init__(self, team: Team, queue: str) -> None:
        self.team, self.queue, self.stamp = team, queue, stamp_of(team)
        self.accepted = [self.stamp]  # the stamps of the jobs that this version has been found fit for
        self.reading = asyncio.Lock()

    async def deliver(self, delivery: Delivery) -> float | None:
        if delivery.team and delivery.team not in self.accepted:
            try:
                async with self.reading:
                    why = await self._catch_up(delivery.team)
            except ConfigError as error:  # its files may be in the middle of an edit
                why = f"cannot be read again ({error})"
            if why:
                return delivery.put_off(f"it was sent to a newer team. This worker's {why}, so update it.")
        return await delivery.deliver(self.team)

    async def _catch_up(self, sent_to: dict[str, Any]) -> str | None:
        if sent_to != self.stamp and self.team.load_again:
            self.team = await asyncio.to_thread(self.team.load_again)
            if (stamp := stamp_of(self.team)) != self.stamp:
                self.stamp, self.accepted = stamp, [stamp]
        async with connected() as line:
            why = await why_older(line, self.queue, self.stamp, sent_to)
        if not why:
            self.accepted.append(sent_to)
        return why
