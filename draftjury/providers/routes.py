"""The route for a judge's or writer's settings. `env` is the environment merged with `.env`."""

from collections.abc import Mapping

from draftjury.providers.route import ChatRoute, DecisionRoute
from draftjury.providers.settings import RouteSettings

CHAT_PROVIDERS = ("anthropic", "openai", "compatible")
DECISION_PROVIDERS = ("typesafe", "openai")
KEY_VARIABLES = {"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY", "typesafe": "TYPESAFE_API_KEY"}


def chat_route(settings: RouteSettings, env: Mapping[str, str]) -> ChatRoute:
    """For anthropic, openai and compatible. Settings that the provider cannot use are an `InputError`."""
    raise NotImplementedError


def decision_route(settings: RouteSettings, env: Mapping[str, str]) -> DecisionRoute:
    """For typesafe and openai (its Decisions API)."""
    raise NotImplementedError
