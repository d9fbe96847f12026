"""Servers' prompts, as the slash commands `/server:prompt`."""

import re

from dropstone import Command, ConfigError, Notice, Reply, Session
from dropstone_plugins.bridges.mcp.hub import hub_of
from dropstone_plugins.bridges.mcp.listing import PromptListing
from dropstone_plugins.bridges.mcp.server import Server


async def prompt_commands(session: Session) -> list[Command]:
    hub = hub_of(session)
    if not session.app.options.interactive:  # At a terminal this fills a menu, and typing must not wait.
        await hub.ready.wait()
    return [_command(server, prompt) for server in hub.servers.values() for prompt in server.listing.prompts]


def _command(server: Server, prompt: PromptListing) -> Command:
    name = re.sub(r"\s", "_", f"{server.name}:{prompt.name}")
    hint = " ".join(f"<{it}>" if required else f"[{it}]" for it, required in prompt.arguments.items())

    async def run(session: Session, typed: str) -> Reply:
        arguments = parse_arguments(typed, list(prompt.arguments))
        if missing := [it for it, required in prompt.arguments.items() if required and it not in arguments]:
            raise ConfigError(f"/{name} needs {', '.join(missing)}. Usage: /{name} {hint}")
        filled = await server.request(lambda connection: connection.get_prompt(prompt.name, arguments))
        if filled.images:
            await session.append(Notice(f"The images of the prompt {name}:", images=filled.images))
        return Reply(prompt=f"{filled.output}\n\n{'' if prompt.arguments else typed}".strip())

    return Command(name, prompt.description.partition("\n")[0], run, hint)


def parse_arguments(typed: str, names: list[str]) -> dict[str, str]:
    """Values go by `name=value` or else in order, with double quotes around spaces. The last takes what is left."""
    named, loose = {}, []
    for word in re.finditer(r'(?:([^\s="]+)=)?(?:"([^"]*)"(?!\S)|(\S+))', typed):
        value = word[3] or word[2]
        if word[1] in names:
            named[word[1]] = value
        else:
            loose.append(word[0] if word[1] else value)
    free = [name for name in names if name not in named]
    if free and len(loose) > len(free):
        loose[len(free) - 1 :] = [" ".join(loose[len(free) - 1 :])]
    return dict(zip(free, loose, strict=False)) | named
