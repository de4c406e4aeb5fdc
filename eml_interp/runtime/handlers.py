"""`raise`, `try` and `with` to closures."""

from __future__ import annotations

from eml_interp.runtime import cpython314, variables
from eml_interp.runtime.expressions import expression

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from eml_interp.runtime.context import Context
    from eml_interp.runtime.definitions import BlockCompiler
    from eml_interp.runtime.frames import Frame, Outcome, Step
    from eml_interp.syntax import nodes as n


def raise_(node: n.Raise, context: Context) -> Step:
    def raise_again(frame: Frame) -> None:
        raise

    if node.value is None:
        return raise_again
    value = expression(node.value, context)

    def raise_value(frame: Frame) -> None:
        raise value(frame)

    return raise_value


def try_(node: n.Try, context: Context, block: BlockCompiler) -> Step:
    body = block(node.body, context)
    handlers = [_handler(handler, context, block) for handler in node.handlers]

    def attempt(frame: Frame) -> Outcome:
        try:
            return body(frame)
        except BaseException as error:
            cpython314.restate(error)
            for matches, handle in handlers:
                if matches(frame, error):
                    return handle(frame, error)
            raise

    guarded = attempt if handlers else body
    if not node.cleanup:
        return guarded
    cleanup = block(node.cleanup, context)

    def finish(frame: Frame) -> Outcome:
        try:
            outcome = guarded(frame)
        except BaseException as error:
            cpython314.restate(error)
            if leaving := cleanup(frame):
                return leaving
            raise
        return cleanup(frame) or outcome

    return finish


def _handler(
    node: n.Handler, context: Context, block: BlockCompiler
) -> tuple[Callable[[Frame, BaseException], bool], Callable[[Frame, BaseException], Outcome]]:
    context = context.on(node.at.line)
    kind = expression(node.kind, context) if node.kind else lambda frame: BaseException
    body, probe = block(node.body, context), context.decision_probe(node)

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

    def handle(frame: Frame, error: BaseException) -> Outcome:
        store(frame, error)
        try:
            return body(frame)
        finally:
            unbind(frame)

    return matches, handle


def with_(node: n.With, context: Context, block: BlockCompiler) -> Step:
    manager, body = expression(node.manager, context), block(node.body, context)
    store = variables.store(node.variable.id, context) if node.variable else None

    def manage(frame: Frame) -> Outcome:
        with cpython314.context_manager(manager(frame)) as value:
            try:
                if store:
                    store(frame, value)
                return body(frame)
            except BaseException as error:
                cpython314.restate(error)
                raise
        return None

    return manage
