"""What a scripted model says, and the record of what it was sent. The same for every SDK."""

from attrs import define, field, frozen


@frozen
class Call:
    """A step in which the model calls a tool. Any other step is text, which ends its turn."""

    tool: str
    arguments: dict = field(factory=dict)


@frozen
class Request:
    model: str
    system: str
    tools: dict  # name -> description
    messages: str
    results: list  # the text of each tool result so far

    @property
    def text(self):
        return f"{self.system}\n{self.messages}"


@define
class Script:
    """Steps for each agent, keyed by a phrase of that agent's system prompt.

    A step may be a function of the request, for a call that depends on what the model was told.
    """

    steps: dict
    requests: list = field(factory=list)

    def answer(self, request):
        self.requests.append(request)
        for phrase, steps in self.steps.items():
            if phrase in request.system:
                turn = len(self.sent_to(phrase)) - 1
                step = steps[turn] if turn < len(steps) else "The script has run out."
                return step(request) if callable(step) else step
        return "The script has no part for this agent."

    def sent_to(self, phrase):
        return [request for request in self.requests if phrase in request.system]
