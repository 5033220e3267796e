import { Lexer, type Token, Tokenizer, type Tokens } from 'marked';
import { redact } from '../model/secrets.ts';
import { hanging, wrap } from './layout.ts';
import { faint, type Line, line, span, type Tone } from './line.ts';

/** Inline parsing is not linear, so a longer line is shown as it is. */
const LONGEST_STYLED_LINE = 2000;
/** The lexer reads a text again for each level of quotes and lists, so text that nests deeper is shown as it is. */
const TOO_DEEP = /^[ \t]*(?:(?:>|[-*+][ \t]|\d+[.)][ \t])[ \t]*){12}|^[ \t]{48,}[-*+>\d]/m;
const LEAST_WIDTH = 8;
const TONES: Partial<Record<string, Tone>> = { strong: 'strong', em: 'italic' };

/** marked would take `[name]: target` out of the text. */
class KeepsDefinitions extends Tokenizer {
  override def(): undefined {}
}

function styled(tokens: Token[], tone: Tone): Line {
  return tokens.flatMap((token) => {
    const inner = TONES[token.type];
    if (inner && 'tokens' in token) return styled(token.tokens ?? [], inner);
    // Links stay as written: where one leads is not hidden behind its text.
    return token.type === 'codespan' ? span(token.text, 'code') : span(token.raw, tone);
  });
}

function inline(text: string, tone: Tone): Line {
  const isPlain = text.length > LONGEST_STYLED_LINE || !/[*_`]/.test(text);
  return isPlain ? line(span(text, tone)) : styled(Lexer.lexInline(text), tone);
}

const prose = (text: string, width: number, tone: Tone = 'plain'): Line[] =>
  text.split('\n').flatMap((one) => wrap(inline(one, tone), width));

const inside = (width: number, margin: number): number => Math.max(LEAST_WIDTH, width - margin);
const barred = (lines: Line[]): Line[] => lines.map((one) => line(faint('│ '), one));

function itemLines({ raw, tokens }: Tokens.ListItem, width: number): Line[] {
  const bullet = `${/^\s*(\d+[.)])/.exec(raw)?.[1] ?? '•'} `;
  const body = blockLines(tokens, inside(width, bullet.length));
  return hanging(line(faint(bullet)), body.length > 0 ? body : [[]], width);
}

function tokenLines(token: Token, width: number): Line[] {
  if (token.type === 'heading') return prose(token.text, width, 'strong');
  if (token.type === 'blockquote') return barred(blockLines(token.tokens ?? [], inside(width, 2)));
  if (token.type === 'list') return blockLines(token.items, width);
  if (token.type === 'list_item') return itemLines(token as Tokens.ListItem, width);
  if (token.type !== 'code') return prose(token.raw.replace(/^\n+/, '').trimEnd(), width);
  // What follows the opening fence is usually a language, but it can be anything.
  const code = (token.text as string).split('\n').map((one) => line(span(one, 'code')));
  return barred(
    [...(token.lang ? [line(faint(token.lang))] : []), ...code].flatMap((one) => wrap(one, inside(width, 2))),
  );
}

/** A blank line stands where the source has any. */
function blockLines(tokens: readonly Token[], width: number): Line[] {
  const lines: Line[] = [];
  let gap = '';
  for (const [index, token] of tokens.entries()) {
    if (token.type === 'space') gap += token.raw;
    else if (token.type !== 'checkbox') {
      if (lines.length > 0 && /\n\s*\n/.test(gap)) lines.push([]);
      const box = tokens[index - 1]?.type === 'checkbox' ? tokens[index - 1]?.raw : '';
      for (const one of tokenLines({ ...token, raw: box + token.raw }, width)) lines.push(one);
      gap = token.raw.slice(token.raw.trimEnd().length);
    }
  }
  return lines;
}

/** Headings, lists, quotes, code and emphasis. No word of the source is left out. */
export function markdownLines(text: string, width: number): Line[] {
  const source = redact(text).replaceAll('\r\n', '\n');
  if (TOO_DEEP.test(source)) return prose(source, width);
  return blockLines(new Lexer({ gfm: true, tokenizer: new KeepsDefinitions() }).blockTokens(source), width);
}
