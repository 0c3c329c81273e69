"""Helpers for the tests of the vendors' agents."""

import numpy as np

from pixelide import prompting
from pixelide.models.agents import AgentSettings, Brief
from pixelide.models.options import Options
from pixelide.models.results import Observation, Output


def picture(size, shade=0):
    return np.full((size[1], size[0], 3), shade, np.uint8)


def on_the_wire(request):
    """The SDK sends `betas` as a header."""
    return {name: value for name, value in request.items() if name != "betas"}


class Talk:
    """A conversation with made-up observations, each of whose requests the server's checks must pass."""

    def __init__(self, server, model, options=(), images=(), **settings):
        self.agent = "anthropic" if model.startswith("claude") else "openai"
        settings = AgentSettings.checked({"agent": self.agent, "model": model, **settings})
        self.options, self.server = Options.checked({"size": (640, 480), **dict(options)}), server
        self.conversation = prompting.conversation(Brief(settings=settings, options=self.options))
        self.see(images=images)

    def see(self, *outputs, shade=0, show=True, check=True, **fields):
        """The next request, after a step whose items had these texts or outputs."""
        outputs = [Output(text=each) if isinstance(each, str) else each for each in outputs]
        if self.options.has_desk:
            fields |= {"screenshot": picture(self.options.picture_size, shade), "show_screenshot": show}
        self.conversation.see(Observation(instruction="Do it.", outputs=outputs, **fields))
        self.request = self.conversation.request()
        if check:
            self.check(self.request)
        return self.request

    def check(self, request):
        betas = ",".join(request.get("betas", []))
        headers = {"authorization": "Bearer k", "anthropic-beta": betas}
        path = "/v1/messages" if self.agent == "anthropic" else "/v1/responses"
        self.server.check(path, headers, on_the_wire(request))

    def hear(self, reply):
        self.server.responses.append(response := self.server.respond(reply, self.request))
        return self.conversation.hear(response)
