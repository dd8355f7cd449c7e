"""Splits text into a grammar's tokens as lark's contextual lexer does, but faster: it counts no lines."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from lark import Token
from lark.common import LexerConf
from lark.lexer import BasicLexer, Lexer, LexerState


class _OffsetToken(Token):
    __slots__ = ()
    __new__ = str.__new__  # type: ignore[assignment]
    line = column = end_line = end_column = None


class OffsetLexer(Lexer):
    """Of the terminals that the parser can take next, the one that can be longest wins."""

    __future_interface__ = 2

    def __init__(self, conf: LexerConf) -> None:
        self._conf = conf
        self._terminals = sorted(conf.terminals, key=lambda each: (-each.priority, -each.pattern.max_width))
        self._ignored = "|".join(each.pattern.to_regexp() for each in conf.terminals if each.name in conf.ignore)
        self._by_state: dict[int, re.Pattern[str]] = {}

    def lex(self, lexer_state: LexerState, parser_state: Any) -> Iterator[Token]:
        text, at = lexer_state.text.text, 0
        while at < len(text):
            pattern = self._by_state.get(parser_state.position) or self._pattern(parser_state)
            match = pattern.match(text, at)
            if not match:
                # Lark's own lexer names the token or the character that does not belong.
                lexer_state.line_ctr.feed(text[:at])
                yield from self._any_terminal.lex(lexer_state, parser_state)
                return
            if not (terminal := match.lastgroup):
                return
            token = _OffsetToken(match[terminal])
            token.type, token.value = terminal, match[terminal]
            token.start_pos, at = match.span(terminal)
            token.end_pos = at
            yield token

    def _pattern(self, parser_state: Any) -> re.Pattern[str]:
        wanted = parser_state.parse_conf.states[parser_state.position]
        choices = (f"(?P<{each.name}>{each.pattern.to_regexp()})" for each in self._terminals if each.name in wanted)
        pattern = re.compile(rf"(?:{self._ignored})*+(?:{'|'.join(choices)}|\Z)")
        self._by_state[parser_state.position] = pattern
        return pattern

    @cached_property
    def _any_terminal(self) -> BasicLexer:
        return BasicLexer(self._conf)
