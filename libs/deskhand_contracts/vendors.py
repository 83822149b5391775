"""The vendors of language models, by the prefix of a model's name."""

from typing import NamedTuple


class Vendor(NamedTuple):
    title: str
    url: str | None
    """Where it is asked if no base URL is given. Azure has none, since each customer has their own."""
    domains: tuple[str, ...]
    china_url: str | None = None
    """A key that was made in mainland China works only here."""


VENDORS = {
    "openai": Vendor("OpenAI", "https://api.openai.com/v1", ("api.openai.com",)),
    "anthropic": Vendor("Anthropic", "https://api.anthropic.com", ("api.anthropic.com",)),
    "gemini": Vendor(
        "Google Gemini", "https://generativelanguage.googleapis.com", ("generativelanguage.googleapis.com",)
    ),
    "azure": Vendor(
        "Azure OpenAI",
        None,
        ("openai.azure.com", "cognitiveservices.azure.com", "services.ai.azure.com", "openai.azure.us"),
    ),
    "openrouter": Vendor("OpenRouter", "https://openrouter.ai/api/v1", ("openrouter.ai",)),
    "deepseek": Vendor("DeepSeek", "https://api.deepseek.com", ("api.deepseek.com",)),
    "qwen": Vendor(
        "Qwen (Alibaba Cloud)",
        "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        ("dashscope-intl.aliyuncs.com", "dashscope.aliyuncs.com", "dashscope-us.aliyuncs.com", "maas.aliyuncs.com"),
        china_url="https://dashscope.aliyuncs.com/compatible-mode/v1",
    ),
    "kimi": Vendor(
        "Kimi (Moonshot AI)",
        "https://api.moonshot.ai/v1",
        ("api.moonshot.ai", "api.moonshot.cn"),
        china_url="https://api.moonshot.cn/v1",
    ),
    "glm": Vendor(
        "GLM (Z.ai)",
        "https://api.z.ai/api/paas/v4",
        ("api.z.ai", "open.bigmodel.cn"),
        china_url="https://open.bigmodel.cn/api/paas/v4",
    ),
    "ollama": Vendor("Ollama", "http://127.0.0.1:11434/v1", ("ollama.com",)),
}
PYDANTIC_AI_PREFIXES = {"google": "gemini", "alibaba": "qwen", "moonshotai": "kimi", "zai": "glm"}
