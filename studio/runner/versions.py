"""Which version of a team a job was sent to, so that no worker plays it on an older one."""

import asyncio
import json
from typing import Any

from studio.agent import as_tuple
from studio.config.team import Team
from studio.errors import ConfigError
from studio.runner.delivery import Delivery
from studio.storage import jobs
from studio.storage.pool import connected
from studio.text import digest

CHECKS = ("check_input", "check_output")


def stamp_of(team: Team) -> dict[str, Any]:
    """Describe a team for a job to carry: its `version`, its `guards`, and a digest of the `rest`.

    A different `rest` makes a worker read its files again, but says nothing of which team is older. A worker
    may be given other models than its sender has, and other files beside the team's.
    """
    parts, rest = list[Any](), []
    for name, role in sorted(team.roles.items()):
        agent = role.agent
        parts.append([name, role.prompt, role.schemas, team.code[name]])
        parts += [each for criteria in agent.reviews.values() for each in criteria if isinstance(each, str)]
        rest.append([[each for each in agent.models if isinstance(each, str)], agent.temperature])
    guards = guards_of(team)
    version = digest(json.dumps([parts, guards], sort_keys=True, default=str))
    return {"version": version, "rest": digest(json.dumps([rest, team.files])), "guards": guards}


def guards_of(team: Team) -> list[list[str]]:
    """List each guard as its agent, its key, and the tool or agent that it names."""
    guards = []
    for name, role in sorted(team.roles.items()):
        guards += [[name, "needs_approval", each] for each in sorted(set(role.agent.needs_approval))]
        guards += [[name, "must_call", each] for group in role.agent.must_call for each in as_tuple(group)]
        guards += [[name, "reviews", each] for each in role.agent.reviews]
        guards += [[name, key, name] for key in CHECKS if getattr(role.agent, key)]
    return guards


def lacking_guard(team: Team, wanted: list[list[str]]) -> str | None:
    """Name a guard that this team lacks, though it has what the guard is for."""
    own = guards_of(team)
    for name, key, callee in wanted:
        applies = name in team.roles and (callee in team.roles or callee in team.roles[name].tools)
        if applies and [name, key, callee] not in own:
            return f"{name}'s {key}" if key in CHECKS else f"{name}'s {key} for {callee}"
    return None


class WorkersTeam:
    """The team that a worker plays. It is read again when a job was sent to another version of it."""

    def __init__(self, team: Team, queue: str) -> None:
        self.team, self.queue, self.stamp = team, queue, stamp_of(team)
        self.accepted = [self.stamp]  # the stamps of the jobs that this version has been found fit for
        self.reading = asyncio.Lock()

    async def deliver(self, delivery: Delivery) -> float | None:
        """Run a job, or put it off if it was sent to a newer team than this worker can load."""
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
        if not (why := await self._why_older(sent_to)):
            self.accepted.append(sent_to)
        return why

    async def _why_older(self, sent_to: dict[str, Any]) -> str | None:
        versions = self.stamp["version"], sent_to["version"]
        if guard := lacking_guard(self.team, sent_to["guards"]):
            return f"lacks {guard}"
        async with connected() as connection:
            own_time, their_time = [await jobs.first_seen(connection, self.queue, each) for each in versions]
        return "is an earlier version" if own_time < their_time else None
