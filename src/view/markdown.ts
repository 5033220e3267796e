import { Lexer, type Token } from 'marked';
import { redact } from '../model/secrets.ts';
import { hanging, wrap } from './layout.ts';
import { faint, type Line, line, span, type Tone } from './line.ts';

/** Inline parsing is not linear, so a longer line is shown as it is. */
const LONGEST_STYLED_LINE = 2000;
const TONES: Partial<Record<string, Tone>> = { strong: 'strong', em: 'italic' };

function styled(tokens: Token[], tone: Tone): Line {
  return tokens.flatMap((token) => {
    const inner = TONES[token.type];
    if (inner && 'tokens' in token) return styled(token.tokens ?? [], inner);
    // Links stay as written: where one leads is not hidden behind its text.
    return token.type === 'codespan' ? span(token.text, 'code') : span(token.raw, tone);
  });
}

function inline(text: string, tone: Tone = 'plain'): Line {
  const isPlain = text.length > LONGEST_STYLED_LINE || !/[*_`]/.test(text);
  return isPlain ? line(span(text, tone)) : styled(Lexer.lexInline(text), tone);
}

/** Headings, lists, quotes, code and emphasis. Every line of the source stays a line. */
export function markdownLines(text: string, width: number): Line[] {
  let inCode = false;
  return redact(text)
    .split(/\r?\n/)
    .flatMap((source) => {
      if (/^\s*```/.test(source)) {
        inCode = !inCode;
        return [];
      }
      if (inCode) return hanging(line(faint('│ ')), [line(span(source, 'code'))], width);
      const [, indent = '', marker, rest = ''] = /^( {0,12})(#{1,6}|[-*+>]|\d{1,3}[.)]) (.*)$/s.exec(source) ?? [];
      if (marker === undefined) return wrap(inline(source), width);
      if (marker.startsWith('#')) return wrap(inline(rest, 'strong'), width);
      const bullet = marker === '>' ? '│' : marker.length === 1 ? '•' : marker;
      return hanging(line(indent, faint(`${bullet} `)), [inline(rest)], width);
    });
}
