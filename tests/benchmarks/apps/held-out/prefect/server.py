"""Runs Prefect's API and interface on the loopback port in the first argument, with no access to other hosts."""

import sys
from collections.abc import Awaitable, Callable

import uvicorn
from fastapi import Request, Response
from prefect.server.api.collections import KNOWN_VIEWS
from prefect.server.api.server import create_app

# With an empty URL, Prefect reads its bundled copy of each view and downloads none.
KNOWN_VIEWS.update(dict.fromkeys(KNOWN_VIEWS, ""))

# `webserver_only` disables the scheduler and the other services that would change the data.
app = create_app(webserver_only=True)


@app.middleware("http")
async def block_other_origins(request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
    """No setting keeps the interface from loading remote logos or initializing its analytics client."""
    response = await call_next(request)
    response.headers["Content-Security-Policy"] = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
    return response


uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="warning")
