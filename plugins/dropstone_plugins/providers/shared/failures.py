"""What a failed request means: too long, worth another try, or final."""

import json
import random
import re
import time
from collections.abc import Mapping, Sequence
from email.utils import parsedate_to_datetime
from typing import Any

from dropstone import Model

RETRIES = 5
FEW_RETRIES = 2  # where another try is less likely to help
FIRST_WAIT = 0.5
LONGEST_WAIT = 120
SMALLEST_WINDOW = 1024

# Patterns are compiled when a request first fails.
_THROTTLED = r"rate.?limit|throttl|too many requests|overloaded|resource.exhausted"
_NO_CREDIT = (
    r"insufficient.(quota|credit|balance)|credit balance|billing_(error|hard_limit)"
    r"|limit: 0\b|requestsperday|free-models-per-day"  # Free plans of Gemini and OpenRouter
)
_PASSING = r"api_error|server_error|internal.(server.)?error|unavailable|time.?out|try again"
_REFUSED = r"invalid.(request|prompt|argument)|bad.?request|authentication|permission|not.found|content.filter|policy"
_HOPELESS = r"parse tool call arguments|--jinja|requires more system memory|unexpected endpoint"
_OVERFLOW = (
    r"context_length_exceeded|exceed_context_size|request_too_large|(prompt|input) (is )?too long"
    r"|max(imum)? (context|prompt) length|exceed(s|ed)? (the )?(available |model.s )?context (size|window|limit|length)"
    r"|context (size|window|length) (has been )?exceeded|input tokens exceed|context (the )?overflow"
    r"|(longer|greater) than the context length|exceeded model token limit"
    r"|context length of only|>= n_ctx"
    r"|exceeds the maximum number of tokens|reduce the length of the messages"
)
# No wait helps a request that is larger than all that the account may send in a minute.
_OVER_ALLOWANCE = r"request too large for .{0,200}tokens per min"
_WINDOW = (
    r'(?:n_ctx"?: ?|context length of only |maximum (?:context|prompt) length is |tokens > |context limit: [\d +]+> '
    r"|number of tokens allowed \(|model token limit: |\(TPM\): Limit )(\d{1,9})"
)
_SCHEMA = (  # as Gemini, Anthropic and OpenAI name a tool
    r"function_declarations\[(\d+)\]\.parameters|tools\.(\d+)\.(?:custom\.)?input_schema"
    r"|schema for function '([\w-]+)'"
)
_WAIT = r"(?:retry|try again) (?:in|after) (?:(\d{1,4})h)?(?:(\d{1,4})m(?!s))?(\d{1,9}(?:\.\d+)?) ?(ms|s)"


class Failure(Exception):
    """One attempt that went wrong. `status` is 0 for an error that came inside a stream."""

    def __init__(self, text: str, status: int = 0, headers: Mapping[str, str] | None = None) -> None:
        self.text, self.status, self.headers = text[:20_000], status, headers or {}

    @classmethod
    def in_stream(cls, error: Any) -> "Failure":
        code = str(error.get("code")) if isinstance(error, dict) else ""
        return cls(json.dumps(error), int(code) if re.fullmatch(r"[45]\d\d", code) else 0)

    def says(self, pattern: str) -> bool:
        return re.search(pattern, self.text, re.I) is not None

    @property
    def throttled(self) -> bool:
        return self.status == 429 or self.says(_THROTTLED)

    @property
    def overflow(self) -> bool:
        return self.says(_OVER_ALLOWANCE) or (not self.throttled and (self.status == 413 or self.says(_OVERFLOW)))

    @property
    def repairable(self) -> bool:
        """Whether the server may be objecting to a part of the request. Local servers do so with a 500."""
        return type(self) is Failure and self.status in (0, 400, 404, 415, 422, 500) and not self.throttled

    @property
    def window(self) -> int | None:
        """The size of the window, if an overflow error states it."""
        found = re.search(_WINDOW, self.text)
        return int(found[1]) if found and int(found[1]) >= SMALLEST_WINDOW else None

    def faulty_tools(self, names: Sequence[str]) -> set[str]:
        """Those of the request's tools whose schemas the server objects to."""
        found = {"".join(groups) for groups in re.findall(_SCHEMA, self.text)}
        return {name for index, name in enumerate(names) if name in found or str(index) in found}

    @property
    def retries(self) -> int:
        """How many times the same request is worth sending again."""
        if self.status != 400 and (verdict := self.headers.get("x-should-retry")) in ("true", "false"):
            return RETRIES if verdict == "true" else 0
        if self.says(_NO_CREDIT) or self.says(_HOPELESS):
            return 0
        if self.status:
            return RETRIES if self.status in (408, 409, 429) or self.status >= 500 else 0
        if self.says(_REFUSED) and not self.throttled:
            return 0
        # The server had accepted the request, so even an error that we do not know may pass.
        return RETRIES if self.throttled or self.says(_PASSING) else FEW_RETRIES

    def delay(self, attempt: int) -> float:
        usual: float = min(FIRST_WAIT * 2.0 ** (attempt - 1), 8) * random.uniform(0.75, 1)
        return _header_delay(self.headers) or max(_text_delay(self.text), usual)

    @property
    def bad_key(self) -> bool:
        return self.status in (401, 403) or self.says(r"authentication_error|api.key")

    def reason(self, key: str) -> str:
        """The server's own words, on one line and without the key, which some echo."""
        try:
            words = _message(json.loads(self.text)) or self.text
        except (ValueError, RecursionError):
            words = re.sub(r"<[^<>]*>", " ", self.text) if self.text.lstrip().startswith("<") else self.text
        words = " ".join((words.replace(key, "[key]") if len(key) >= 8 else words).split())[:600]
        return f"HTTP {self.status}: {words}".removesuffix(": ") if self.status else words

    def remedy(self, model: Model) -> str:
        name = model.provider
        if self.bad_key:
            return f"Check the key: run `dropstone login {name}`, or set provider.{name}.options.apiKey."
        if self.status == 402 or self.says(_NO_CREDIT):
            return "Add credit to the account, or choose another model with --model or /models."
        if self.status == 404 or 300 <= self.status < 400:
            return f"Check the model's name (`dropstone models`) and provider.{name}.options.baseURL."
        if self.says(r"(not|n't) support (tool|function)|--jinja"):
            return "Choose a model that can call tools. llama.cpp must be started with --jinja."
        if (wait := _header_delay(self.headers) or _text_delay(self.text)) >= 1:
            return f"The server asks to wait {wait:.0f} s. Try again then, or choose another model."
        return "Try again later, or choose another model." if self.retries else ""


class Cut(Failure):
    """The stream ended early or made no sense."""

    @property
    def retries(self) -> int:
        return RETRIES


class Unreachable(Failure):
    """No answer came."""

    @property
    def retries(self) -> int:
        return FEW_RETRIES

    def remedy(self, model: Model) -> str:
        return f"Check that the server is running, and provider.{model.provider}.options.baseURL."


class Silent(Unreachable):
    """The answer stalled."""

    def remedy(self, model: Model) -> str:
        return f"If the server is only slow, raise provider.{model.provider}.options.timeout."


class NotAStream(Failure):
    """Something other than a model answered."""

    @property
    def retries(self) -> int:
        return 0

    def remedy(self, model: Model) -> str:
        return f"Check provider.{model.provider}.api and its baseURL, which usually ends in /v1."


def _message(error: Any) -> str:
    if isinstance(error, list) and error:
        return _message(error[0])
    if not isinstance(error, dict):
        return error if isinstance(error, str) else ""
    # OpenRouter keeps what its own provider said under `metadata.raw`.
    return " ".join(
        filter(None, (_message(error.get(key)) for key in ("error", "message", "detail", "metadata", "raw")))
    )


def _text_delay(text: str) -> float:
    """Gemini sends no Retry-After, and an error inside a stream has no headers."""
    if not (found := re.search(_WAIT, text, re.I)):
        return 0
    hours, minutes, rest, unit = found.groups("0")
    return int(hours) * 3600 + int(minutes) * 60 + float(rest) / (1000 if unit == "ms" else 1)


def _header_delay(headers: Mapping[str, str]) -> float:
    for name, scale in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", value := headers.get(name, "")):
            return max(float(value) * scale, 0.001)
    try:
        return max(parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time(), 0)
    except (ValueError, OverflowError):
        return 0
