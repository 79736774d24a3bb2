"""Prints the agent's OpenAPI schema, with no server or store running."""

import asyncio

import httpx

from agent.process.app import create_app
from agent.process.config import Config


async def schema() -> str:
    app = create_app(Config.model_construct())  # not the environment's settings
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as http:
        return (await http.get("http://localhost/openapi.json")).raise_for_status().text


if __name__ == "__main__":
    print(asyncio.run(schema()))
