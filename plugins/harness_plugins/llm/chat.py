"""Asking a chat model many questions, each of them once, and parsing the replies."""

import json
import logging
import math
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain, zip_longest
from typing import Any, TypeVar

from pydantic import BaseModel, Field, JsonValue, NonNegativeFloat, NonNegativeInt, PositiveInt

from harness import Context, Exchange
from harness_plugins.llm.endpoint import HARMLESS, Endpoint, NoAnswerError, Refused, check_body
from harness_plugins.llm.prompt import Prompt
from harness_plugins.llm.replies import strict_schema

log = logging.getLogger("harness.llm")

_NOT_FINITE = re.compile(r"\b(?:NaN|Infinity)\b")
_FORMER_REFUSAL = "The endpoint refused this text."
"""What older caches have in place of a reply."""
_CUT_OFF = "The reply was cut off at the cap on tokens. Raise llm.max_tokens, or the server's own cap"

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
    strict: bool = False
    """The same, marked as strict. Only that binds OpenAI's models."""
    words_points: bool = False
    """Whether the model words the key points that are found, in place of a comment's sentence."""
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
    def __init__(self, context: Context, settings: ChatSettings, prompt: str | None = None) -> None:
        """`prompt` names one of the default ones, for other work than the kind's."""
        self._context, self._settings, self._client = context, settings, settings.client("llm")
        self._prompt = Prompt.read(None, prompt) if prompt else Prompt.read(settings.prompt, context.kind)
        self._solved: list[dict[str, str]] = []
        self.supervised = settings.examples > 0
        self.unanswered: set[tuple[str, ...]] = set()
        context.record("prompt", prompt or context.kind, asdict(self._prompt))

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
        """None where there was no reply that could be parsed."""
        if not questions:
            return []
        texts = [self._prompt.asked(question.fields) for question in questions]
        instructions, replies, faults = self._prompt.instructions, [], Counter[str]()
        opening = [*[{"role": "system", "content": instructions}] * bool(instructions), *self._solved]
        answers = self._answers(opening, dict(zip(texts, questions, strict=True)), form)
        for question, text in zip(questions, texts, strict=True):
            answer = dict(answers[text])
            replies.append(reply := _parsed(answer["reply"], form, question.facts))
            (self.unanswered.discard if reply else self.unanswered.add)(question.texts)
            if (fault := answer.pop("fault", None)) and not reply:
                faults[fault] += 1
            messages = [*opening, {"role": "user", "content": text}]
            self._context.transcribe(Exchange(messages=messages, is_parsed=reply is not None, **answer))
        if unparsed := replies.count(None):
            causes = "".join(
                f" {count} will be asked again. {fault}." for fault, count in faults.most_common(3)
            )
            log.warning("%d of %d replies could not be parsed.%s", unparsed, len(replies), causes)
        return replies

    def _answers(
        self, opening: Sequence[Mapping[str, str]], questions: Mapping[str, Question], form: type[Reply]
    ) -> dict[str, Any]:
        """By the text that is asked, from the cache or else from the endpoint."""
        request, spent = self._request(form, next(iter(questions.values())).facts), list[int]()

        def complete(text: str) -> dict[str, Any]:
            return self._complete([*opening, {"role": "user", "content": text}], request)

        def send(texts: Sequence[str]) -> Iterator[dict[str, Any]]:
            for text in texts:
                harmless = self._prompt.asked(dict.fromkeys(questions[text].fields, HARMLESS))
                answer = self._settings.ask("llm", partial(complete, text), partial(complete, harmless))
                if isinstance(answer, Refused):
                    answer = {"reply": "", "prompt_tokens": 0, "completion_tokens": 0, "fault": answer.cause}
                spent.append(answer["prompt_tokens"] + answer["completion_tokens"])
                yield answer

        def is_final(text: str, answer: Mapping[str, Any]) -> bool:
            return not self._may_do_better(answer) or bool(
                _parsed(answer["reply"], form, questions[text].facts)
            )

        key, workers = (self._settings.base_url, request, opening), self._settings.workers
        answers = self._context.stored(
            key, [*questions], send, workers=workers, remote=True, is_final=is_final
        )
        if spent:
            log.info("Sent %s requests, which took %s tokens.", f"{len(spent):,}", f"{sum(spent):,}")
        return dict(zip(questions, answers, strict=True))

    def _may_do_better(self, answer: Mapping[str, Any]) -> bool:
        """If it is asked again. A whole reply in the wrong form would only be paid for twice."""
        is_at_cap = answer["completion_tokens"] >= (self._settings.max_tokens or math.inf)
        is_empty = answer["reply"].strip() in ("", _FORMER_REFUSAL)
        return bool(answer.get("fault") or is_at_cap or is_empty or _NOT_FINITE.search(answer["reply"]))

    def _request(self, form: type[BaseModel], facts: object) -> dict[str, Any]:
        settings = self._settings
        schema: dict[str, Any] = {"name": "reply", "schema": form.model_json_schema()}
        if settings.strict:
            schema |= {"schema": strict_schema(form, facts), "strict": True}
        has_form = settings.json_schema or settings.strict
        request: dict[str, Any] = {
            "model": settings.model,
            "temperature": settings.temperature,
            "max_tokens": settings.max_tokens,
            # At a temperature of 0 the seeds share their answers, and are paid for once.
            "seed": None if settings.temperature == 0 else self._context.seed,
            "response_format": {"type": "json_schema", "json_schema": schema} if has_form else None,
            "extra_body": settings.options or None,
        }
        return {name: value for name, value in request.items() if value is not None}

    def _complete(self, messages: Any, request: Mapping[str, Any]) -> dict[str, Any]:
        check_body(completion := self._client.chat.completions.create(messages=messages, **request))
        choice = next(iter(completion.choices or ()), None)
        if not (choice and choice.message):
            raise NoAnswerError(f"It sent no message ({choice.finish_reason if choice else 'no choices'})")
        reply = self._settings.without_key(choice.message.content or "")
        fault = (
            None if reply.strip() else f"The reply was empty ({choice.finish_reason or 'no reason given'})"
        )
        counts = ("prompt_tokens", "completion_tokens")
        return {
            "reply": reply,
            **{name: getattr(completion.usage, name, 0) or 0 for name in counts},
            "fault": _CUT_OFF if choice.finish_reason == "length" else fault,
        }


def _parsed(reply: str, form: type[Reply], facts: object) -> Reply | None:
    """The last JSON object of the right form, as a model may think aloud first, or wrap it in Markdown."""
    answer = re.sub(r"(?s).*</think>|<think>.*", "", reply, count=1) if "think>" in reply else reply
    for opening in reversed([*re.finditer(r'\{\s*"', answer)]):
        with suppress(ValueError, RecursionError):
            found, _ = json.JSONDecoder().raw_decode(answer, opening.start())
            return form.model_validate(found, context=facts)
    return None
