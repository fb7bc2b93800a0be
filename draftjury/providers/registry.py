"""The route for a judge's or writer's settings. `env` is the environment merged with `.env`."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from draftjury.errors import InputError
from draftjury.providers.anthropic import MessagesRoute
from draftjury.providers.compatible import ChatCompletionsRoute
from draftjury.providers.openai import DecisionsRoute, ResponsesRoute
from draftjury.providers.route import ChatRoute, DecisionRoute
from draftjury.providers.settings import RouteSettings
from draftjury.providers.typesafe import SystemOneRoute

AnyRoute = TypeVar("AnyRoute")
_Makers = dict[str, Callable[[RouteSettings, Mapping[str, str]], AnyRoute]]

_CHAT: _Makers[ChatRoute] = {
    "anthropic": MessagesRoute,
    "openai": ResponsesRoute,
    "compatible": ChatCompletionsRoute,
}
_DECISION: _Makers[DecisionRoute] = {"typesafe": SystemOneRoute, "openai": DecisionsRoute}
CHAT_PROVIDERS = tuple(_CHAT)
DECISION_PROVIDERS = tuple(_DECISION)


def chat_route(settings: RouteSettings, env: Mapping[str, str]) -> ChatRoute:
    """For anthropic, openai and compatible. Settings that the provider cannot use are an `InputError`."""
    return _make(_CHAT, settings, env)


def decision_route(settings: RouteSettings, env: Mapping[str, str]) -> DecisionRoute:
    """For typesafe and openai (its Decisions API)."""
    return _make(_DECISION, settings, env)


def _make(makers: _Makers[AnyRoute], settings: RouteSettings, env: Mapping[str, str]) -> AnyRoute:
    if settings.provider not in makers:
        raise InputError(
            f'"{settings.name}" has the provider "{settings.provider}", which cannot do this work. '
            f"Use one of: {', '.join(makers)}."
        )
    return makers[settings.provider](settings, env)
