"""Compiling `raise`, `try` and `with` to closures."""

from __future__ import annotations

from eml_interp.runtime import variables
from eml_interp.runtime.cpython314 import restate, rules
from eml_interp.runtime.expressions import expression
from eml_interp.runtime.frames import NEXT
from eml_interp.syntax import nodes as n

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from eml_interp.runtime.context import BlockCompiler, Context
    from eml_interp.runtime.frames import Frame, Value


def raise_(node: n.Raise, context: Context) -> Value:
    def raise_again(frame: Frame) -> None:
        raise

    if node.value is None:
        return raise_again
    value = expression(node.value, context)

    def raise_value(frame: Frame) -> None:
        raise value(frame)

    return raise_value


def guarded(node: n.Try | n.With, context: Context, block: BlockCompiler) -> Value:
    """Compile a `try` or a `with`, which returns `NEXT` unless a statement in it jumps."""
    return _try(node, context, block) if isinstance(node, n.Try) else _with(node, context, block)


def _try(node: n.Try, context: Context, block: BlockCompiler) -> Value:
    body = block(node.body, context, NEXT)
    handlers = [_handler(handler, context, block) for handler in node.handlers]

    def attempt(frame: Frame) -> Any:
        try:
            return body(frame)
        except BaseException as error:
            restate(error)
            for matches, handle in handlers:
                if matches(frame, error):
                    return handle(frame, error)
            raise

    if not node.cleanup:
        return attempt
    protected = attempt if handlers else body
    cleanup = block(node.cleanup, context, NEXT)

    def finish(frame: Frame) -> Any:
        try:
            outcome = protected(frame)
        except BaseException as error:
            restate(error)
            if (leaving := cleanup(frame)) is not NEXT:
                return leaving
            raise
        return outcome if (leaving := cleanup(frame)) is NEXT else leaving

    return finish


def _handler(
    node: n.Handler, context: Context, block: BlockCompiler
) -> tuple[Callable[[Frame, BaseException], bool], Callable[[Frame, BaseException], Any]]:
    context = context.on(node.at.line)
    kind = expression(node.kind, context) if node.kind else lambda frame: BaseException
    body, probe = block(node.body, context, NEXT), context.decision_probe(node)

    @context.placed
    def matches(frame: Frame, error: BaseException) -> bool:
        wanted = kind(frame)
        kinds: tuple[Any, ...] = wanted if isinstance(wanted, tuple) else (wanted,)
        if not all(isinstance(each, type) and issubclass(each, BaseException) for each in kinds):
            raise TypeError(
                "catching classes that do not inherit from BaseException is not allowed"
            )
        is_match = isinstance(error, kinds)
        if probe is not None:
            probe(is_match)
        return is_match

    if node.variable is None:
        return matches, lambda frame, error: body(frame)
    store = variables.store(node.variable.id, context)
    unbind = variables.unbind(node.variable.id, context)

    def handle(frame: Frame, error: BaseException) -> Any:
        store(frame, error)
        try:
            return body(frame)
        finally:
            unbind(frame)

    return matches, handle


def _with(node: n.With, context: Context, block: BlockCompiler) -> Value:
    manager, body = expression(node.manager, context), block(node.body, context, NEXT)
    store = variables.store(node.variable.id, context) if node.variable else None

    def manage(frame: Frame) -> Any:
        with rules.context_manager(manager(frame)) as value:
            try:
                if store:
                    store(frame, value)
                del value
                return body(frame)
            except BaseException as error:
                restate(error)
                raise
        return NEXT

    return manage
