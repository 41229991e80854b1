"""Asking a chat model many questions, each of them once, and parsing the replies."""

import json
import logging
import random
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import chain, zip_longest
from typing import Any, TypeVar

from pydantic import BaseModel, Field, JsonValue, NonNegativeFloat, NonNegativeInt, PositiveInt

from harness import Context, Exchange
from harness_plugins.llm.endpoint import Endpoint, reason
from harness_plugins.llm.prompt import Prompt

log = logging.getLogger("harness.llm")

_REFUSAL = re.compile(r"content.(filter|policy|management)|context.(length|size|window)", re.IGNORECASE)

T = TypeVar("T")
Reply = TypeVar("Reply", bound=BaseModel)


class ChatSettings(Endpoint):
    workers: int = Field(default=4, gt=0, le=256, exclude=True)
    """The most requests that are under way at once."""
    prompt: str | None = None
    examples: NonNegativeInt = 0
    """How many solved examples to show. The seed draws them from the training data."""
    temperature: NonNegativeFloat | None = 0
    max_tokens: PositiveInt | None = None
    json_schema: bool = False
    """Whether to ask the server to hold the reply to its form."""
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """Further fields of each request, such as reasoning_effort."""


@dataclass(frozen=True)
class Question:
    fields: Mapping[str, str]
    """What fills the prompt's placeholders."""
    texts: tuple[str, ...]
    """The user's, by which a command finds the row that got no answer."""
    facts: Any = None
    """What the reply's validators need to know."""


class Chat:
    def __init__(self, context: Context, settings: ChatSettings) -> None:
        self._context, self._settings, self._client = context, settings, settings.client("llm")
        self._prompt = Prompt.read(settings.prompt, context.kind)
        self._solved: list[dict[str, str]] = []
        self.supervised = settings.examples > 0
        self.unanswered: set[tuple[str, ...]] = set()
        context.record("prompt", context.kind, asdict(self._prompt))

    def _drawn(self, train: Sequence[T], label: Callable[[T], object] = lambda _: None) -> list[T]:
        """The labels take turns, so that a few examples show them all."""
        by_label: dict[object, list[T]] = {}
        for example in random.Random(self._context.seed).sample(train, len(train)):
            by_label.setdefault(label(example), []).append(example)
        in_turns = (example for example in chain(*zip_longest(*by_label.values())) if example is not None)
        return [*in_turns][: self._settings.examples]

    def _show(self, examples: Sequence[tuple[Question, Mapping[str, object]]]) -> None:
        self._solved = [
            {"role": role, "content": content}
            for question, reply in examples
            for role, content in (
                ("user", self._prompt.asked(question.fields)),
                ("assistant", json.dumps(reply, ensure_ascii=False)),
            )
        ]

    def _ask(self, questions: Sequence[Question], form: type[Reply]) -> list[Reply | None]:
        """None where the reply could not be parsed."""
        request, asked = self._request(form), [self._prompt.asked(question.fields) for question in questions]
        instructions = self._prompt.instructions
        opening, spent = (
            [*[{"role": "system", "content": instructions}] * bool(instructions), *self._solved],
            [],
        )

        def send(texts: Sequence[str]) -> Iterator[dict[str, Any]]:
            for text in texts:
                answer = self._complete([*opening, {"role": "user", "content": text}], request)
                spent.append(answer["prompt_tokens"] + answer["completion_tokens"])
                yield answer

        key, replies = (self._settings.base_url, request, opening), []
        answers = self._context.stored(key, asked, send, workers=self._settings.workers, remote=True)
        if spent:
            log.info("Sent %s requests, which took %s tokens.", f"{len(spent):,}", f"{sum(spent):,}")
        for question, text, answer in zip(questions, asked, answers, strict=True):
            replies.append(reply := _parsed(answer["reply"], form, question.facts))
            (self.unanswered.discard if reply else self.unanswered.add)(question.texts)
            messages = [*opening, {"role": "user", "content": text}]
            self._context.transcribe(Exchange(messages=messages, is_parsed=reply is not None, **answer))
        if unparsed := replies.count(None):
            log.warning("%d of %d replies could not be parsed.", unparsed, len(replies))
        return replies

    def _request(self, form: type[BaseModel]) -> dict[str, Any]:
        settings = self._settings
        schema = {"type": "json_schema", "json_schema": {"name": "reply", "schema": form.model_json_schema()}}
        request = {
            "model": settings.model,
            "temperature": settings.temperature,
            "max_tokens": settings.max_tokens,
            # At a temperature of 0 the seeds share their answers, and are paid for once.
            "seed": None if settings.temperature == 0 else self._context.seed,
            "response_format": schema if settings.json_schema else None,
            "extra_body": settings.options or None,
        }
        return {name: value for name, value in request.items() if value is not None}

    def _complete(self, messages: Any, request: Mapping[str, Any]) -> dict[str, Any]:
        from openai import BadRequestError

        with self._settings.explained():
            try:
                completion = self._client.chat.completions.create(messages=messages, **request)
            except BadRequestError as error:
                # One text is at fault, and asking again would only stop the run at the same place.
                if not _REFUSAL.search(reason(error)):
                    raise
                return {
                    "reply": "The endpoint refused this text.",
                    "prompt_tokens": 0,
                    "completion_tokens": 0,
                }
            reply = self._settings.without_key(completion.choices[0].message.content or "")
        counts = ("prompt_tokens", "completion_tokens")
        return {"reply": reply, **{name: getattr(completion.usage, name, 0) or 0 for name in counts}}


def _parsed(reply: str, form: type[Reply], facts: object) -> Reply | None:
    """The last JSON object of the right form, as a model may think aloud first, or wrap it in Markdown."""
    answer = re.sub(r"(?s).*</think>|<think>.*", "", reply, count=1) if "think>" in reply else reply
    for opening in reversed([*re.finditer(r'\{\s*"', answer)]):
        with suppress(ValueError, RecursionError):
            found, _ = json.JSONDecoder().raw_decode(answer, opening.start())
            return form.model_validate(found, context=facts)
    return None
