"""The chat template of the models that we convert."""

from pathlib import Path


def chat_template(*, can_think: bool) -> str:
    template = Path(__file__).with_name("chat.jinja").read_text("utf-8")
    flag = str(can_think).lower()
    return f"{{%- set can_think = {flag} -%}}\n{template}"
