"""The commands that answer a bug report."""

from typing import Any

import click

from paddle_matrix.cli.help import Command


class ReplyingCommand(Command):
    """Withdraws reply.md even if it refuses its options, or `post` would send an earlier answer."""

    def make_context(
        self,
        info_name: str | None,
        args: list[str],
        parent: click.Context | None = None,
        **extra: Any,
    ) -> click.Context:
        try:
            return super().make_context(info_name, list(args), parent, **extra)
        except click.UsageError:
            lenient = extra | {"resilient_parsing": True, "ignore_unknown_options": True}
            _withdraw(super().make_context(info_name, args, parent, **lenient))
            raise

    def invoke(self, ctx: click.Context) -> Any:
        _withdraw(ctx)
        return super().invoke(ctx)


def _withdraw(context: click.Context) -> None:
    from paddle_matrix.session.session import withdraw_earlier_reply

    params = context.params
    words = filter(None, params.get("paths") or [params.get("source")])
    if params.get("out"):
        given = [word for word in words if not str(word).startswith("--")]
        withdraw_earlier_reply(params["out"], context.obj, given)
