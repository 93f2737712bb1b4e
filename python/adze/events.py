"""The events of a run, as docs/formats.md describes them. A later adze may send further types and fields."""

from typing import Any, Literal, NotRequired, TypedDict


class Usage(TypedDict):
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    cost_usd: NotRequired[float]


class _OfAnAgent(TypedDict):
    agent: NotRequired[str]


class Session(TypedDict):
    type: Literal["session"]
    id: str | None
    model: str | None
    mode: str | None
    provider: NotRequired[str]
    workspace: NotRequired[str]


class Text(_OfAnAgent):
    type: Literal["text_delta", "reasoning_delta", "notice"]
    text: str


class ToolCall(_OfAnAgent):
    type: Literal["tool_call"]
    id: str
    name: str
    arguments: dict[str, Any] | str


class Outcome(TypedDict):
    ok: bool
    text: str
    data: dict[str, Any]
    error: NotRequired[str]
    images: NotRequired[list[dict[str, str]]]


class ToolResult(Outcome, _OfAnAgent):
    type: Literal["tool_result"]
    id: str
    name: str


class UsageReport(Usage, _OfAnAgent):
    type: Literal["usage"]
    context_used: int
    context_window: int


class Retry(_OfAnAgent):
    type: Literal["retry"]
    attempt: int
    delay_ms: int
    reason: str


class Compaction(_OfAnAgent):
    type: Literal["compaction"]
    tokens_before: int
    tokens_after: int


class PendingAction(_OfAnAgent):
    type: Literal["pending_action"]
    id: str
    call_id: str
    name: str
    arguments: dict[str, Any] | str


class Result(TypedDict):
    type: Literal["result"]
    status: Literal["success", "error", "max_steps", "max_cost", "max_seconds", "cancelled", "pending"]
    text: str
    steps: int
    denied: list[dict[str, Any]]
    usage: Usage
    output: NotRequired[Any]
    check: NotRequired[dict[str, Any]]
    pending: NotRequired[list[str]]


Event = Session | Text | ToolCall | ToolResult | UsageReport | Retry | Compaction | PendingAction | Result
