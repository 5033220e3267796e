import { redact } from '../model/secrets.ts';

export const PERSON_TONES = ['pink', 'blue', 'orange', 'violet', 'rose', 'gold', 'steel'] as const;

/** What a piece of text means. `paint.ts` turns that into colour. */
export type Tone =
  | 'plain'
  | 'strong'
  | 'faint'
  | 'italic'
  | 'accent'
  | 'good'
  | 'warn'
  | 'bad'
  | 'person'
  | (typeof PERSON_TONES)[number]
  | 'focus'
  | 'code'
  | 'selected'
  | 'match'
  | 'banner';

declare const harmless: unique symbol;

/** One-line text that is safe for a terminal. Only `span` makes one, so nothing unchecked can be drawn. */
export interface Span {
  readonly text: string;
  readonly tone: Tone;
  readonly [harmless]: true;
}

export type Line = readonly Span[];

/** ASCII and what the screens are drawn with: one column a code unit. */
const NARROW = /^[ -~·–…─-▟]*$/;
// Controls, line separators, and the marks that reverse the direction of what follows.
const UNSAFE = /[\p{Cc}\p{Cs}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

function visible(character: string): string {
  const code = character.charCodeAt(0);
  if (character === '\t') return '  ';
  if (character === '\n') return ' ';
  return code < 0x20 ? String.fromCharCode(0x2400 + code) : '\ufffd';
}

/** Masks secrets and shows control characters as symbols. */
export function span(text: string, tone: Tone = 'plain'): Span {
  return { text: redact(text).replace(UNSAFE, visible), tone } as Span;
}

/** A part of a span's text, which needs no second check. */
export const piece = (of: Span, text: string, tone: Tone = of.tone): Span => ({ text, tone }) as Span;

export const strong = (text: string): Span => span(text, 'strong');
export const faint = (text: string): Span => span(text, 'faint');

type Part = string | Span | Line | false | undefined;

/** Strings become plain spans, and `false` and `undefined` are skipped. */
export function line(...parts: Part[]): Line {
  // A frame makes thousands of lines, and this loop is several times faster than flatMap.
  const spans: Span[] = [];
  for (const part of parts) {
    if (!part) continue;
    if (typeof part === 'string') spans.push(span(part));
    else if ('tone' in part) spans.push(part);
    else for (const one of part) spans.push(one);
  }
  return spans;
}

export function joined(parts: Part[], separator: Span = faint(' · ')): Line {
  return parts.filter(Boolean).flatMap((part, index) => line(index > 0 && separator, part));
}

/** Multi-line text, a line each. Secrets are masked first, since one may span lines. */
export function textLines(text: string, tone: Tone = 'plain'): Line[] {
  return redact(text)
    .split(/\r?\n/)
    .map((one) => [span(one, tone)]);
}

export const plainText = (spans: Line): string => spans.map(({ text }) => text).join('');

export const inTone = (spans: Line, tone: Tone): Line => spans.map((one) => piece(one, one.text, tone));

const graphemeWidths = new Map<string, number>();
let segmenter: Intl.Segmenter | undefined;

// Between two of these a character always ends.
const SIMPLE = String.raw` -~\u00a0-\u02ff\u2010-\u2027\u2190-\u27bf\u3000-\u3029\u3041-\u3096\u30a0-\u30ff\u4e00-\u9fff\uac00-\ud7a3\uff01-\uff60`;
const NOT_SIMPLE = new RegExp(`[^${SIMPLE}]`);
/** Other code units, with the neighbours that they may join. */
const TANGLED = new RegExp(`([${SIMPLE}]?(?:[^${SIMPLE}]+[${SIMPLE}]?)+)`);
const SEGMENTED_AT_ONCE = 256;

const segmentedBefore = new Map<string, string[]>();

/** User-perceived characters. The segmenter is slow, so it gets only the stretches that need it, and a short one once. */
export function graphemes(text: string): string[] {
  if (text.length <= 1 || !NOT_SIMPLE.test(text)) return text.split('');
  return text.split(TANGLED).flatMap((stretch, index) => {
    if (index % 2 === 0) return stretch.split('');
    const found = segmentedBefore.get(stretch) ?? segmented(stretch);
    if (stretch.length <= 32 && segmentedBefore.size < 20_000) segmentedBefore.set(stretch, found);
    return found;
  });
}

function segmented(text: string): string[] {
  segmenter ??= new Intl.Segmenter();
  const found: string[] = [];
  // Segmenting takes quadratic time on Node 20, so long text goes in pieces; a piece's last two may be cut short.
  for (let start = 0; start < text.length; ) {
    const window = Array.from(
      segmenter.segment(text.slice(start, start + SEGMENTED_AT_ONCE)),
      ({ segment }) => segment,
    );
    const isCut = start + SEGMENTED_AT_ONCE < text.length;
    for (const segment of isCut ? window.slice(0, Math.max(1, window.length - 2)) : window) {
      found.push(segment);
      start += segment.length;
    }
  }
  return found;
}

// Required late: its Unicode tables take longer to load than Node takes to start, and JSON output needs none.
const stringWidth = (text: string): number => (require('string-width') as typeof import('string-width')).default(text);

export function graphemeWidth(grapheme: string): number {
  if (grapheme.length === 1 && grapheme <= '~') return 1;
  const width = graphemeWidths.get(grapheme) ?? stringWidth(grapheme);
  if (graphemeWidths.size < 20_000) graphemeWidths.set(grapheme, width);
  return width;
}

/** By code unit, for text in which each is a grapheme. Zero until it has been measured. */
const unitWidths = new Uint8Array(2 ** 16);

export function textWidth(text: string): number {
  if (NARROW.test(text)) return text.length;
  if (NOT_SIMPLE.test(text)) return graphemes(text).reduce((sum, one) => sum + graphemeWidth(one), 0);
  let width = 0;
  for (let at = 0; at < text.length; at++) {
    const unit = text.charCodeAt(at);
    unitWidths[unit] ||= graphemeWidth(text.charAt(at));
    width += unitWidths[unit] ?? 0;
  }
  return width;
}

export const widthOf = (spans: Line): number => spans.reduce((sum, { text }) => sum + textWidth(text), 0);
