// The bundle gives these to Ink in place of string-width and its tokenizer. Ink measures and splits every row for
// every frame, through Intl.Segmenter. Here the libraries are asked once for each character and each colour code.
import {
  reduceAnsiCodesIncremental,
  type StyledChar,
  type Token,
  tokenize as tokenizeWhole,
} from '@alcalzone/ansi-tokenize';
import { graphemes, textWidth } from '../../view/line.ts';

export { styledCharsToString } from '@alcalzone/ansi-tokenize';

/** `span` lets no other escape sequence through. */
const COLOUR_CODE = new RegExp(String.raw`(${'\u001b'}\[[\d;]*m)`, 'g');
const MOST_KEPT = 20_000;

const known = new Map<string, Token[]>();

function tokensOf(piece: string): Token[] {
  let tokens = known.get(piece);
  if (!tokens) {
    tokens = tokenizeWhole(piece);
    if (known.size < MOST_KEPT) known.set(piece, tokens);
  }
  return tokens;
}

export function tokenize(text: string): Token[] {
  const tokens: Token[] = [];
  for (const [index, part] of text.split(COLOUR_CODE).entries())
    for (const piece of index % 2 ? [part] : graphemes(part)) for (const token of tokensOf(piece)) tokens.push(token);
  return tokens;
}

/** Characters of one style share its list, which Ink then compares at a glance. */
export function styledCharsFromTokens(tokens: Token[]): StyledChar[] {
  const characters: StyledChar[] = [];
  let styles: StyledChar['styles'] = [];
  for (const token of tokens) {
    if (token.type === 'char')
      characters.push({ type: 'char', value: token.value, fullWidth: token.fullWidth, styles });
    else if (token.type === 'ansi') styles = reduceAnsiCodesIncremental(styles, [token]);
  }
  return characters;
}

export default function stringWidth(text: string): number {
  return textWidth(text.replace(COLOUR_CODE, ''));
}
