"""Where each provider listens, and how its chat API differs from the common one."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pydantic import JsonValue

OWN_KEY_VARIABLE = "HANDEYE_API_KEY"
GROUNDER_KEY_VARIABLE = "HANDEYE_GROUNDER_API_KEY"
ROLE_KEY_VARIABLES = {
    "grounder": GROUNDER_KEY_VARIABLE,
    **{role: f"HANDEYE_{role.upper()}_API_KEY" for role in ("manager", "reflector", "notetaker", "checker", "judge")},
    "sampler": "HANDEYE_SAMPLER_API_KEY",
}


@dataclass(frozen=True)
class Provider:
    base_url: str
    key_variables: tuple[str, ...] = ()  # the first one that is set holds the key
    max_tokens_field: str = "max_tokens"
    unsupported: tuple[str, ...] = ()  # sampling fields that it refuses or ignores
    extra_fields: Mapping[str, JsonValue] = field(default_factory=dict)  # sent with every request
    call_fields: Mapping[str, JsonValue] = field(default_factory=dict)  # sent with each earlier tool call
    quota_renews: bool = False  # its "insufficient_quota" is a limit of tokens a minute, and not an empty account
    thinks_unseen: bool = False  # its models spend `max_tokens` on thinking that is not returned
    header_variables: Mapping[str, str] = field(default_factory=dict)  # headers, each sent if its variable is set


PROVIDERS = {
    "openai": Provider(
        "https://api.openai.com/v1",
        ("OPENAI_API_KEY",),
        max_tokens_field="max_completion_tokens",
        unsupported=("top_k",),
        thinks_unseen=True,
    ),
    "anthropic": Provider(
        "https://api.anthropic.com/v1",
        ("ANTHROPIC_API_KEY",),
        unsupported=("seed", "top_k", "frequency_penalty"),
        thinks_unseen=True,
        header_variables={"anthropic-workspace-id": "ANTHROPIC_WORKSPACE_ID"},  # for a key that is not a workspace's
    ),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        # Gemini 3 refuses earlier calls without a signature. This is its value for a history that the client wrote.
        call_fields={"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}},
        unsupported=("seed", "top_k", "frequency_penalty"),
        thinks_unseen=True,
    ),
    "dashscope": Provider(
        "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        ("DASHSCOPE_API_KEY",),
        extra_fields={"vl_high_resolution_images": True},  # or large screenshots are shrunk
        quota_renews=True,
    ),
    "ollama": Provider("http://127.0.0.1:11434/v1", unsupported=("top_k",)),
}

KEY_VARIABLES = (
    OWN_KEY_VARIABLE,
    *ROLE_KEY_VARIABLES.values(),
    *(name for provider in PROVIDERS.values() for name in provider.key_variables),
)
