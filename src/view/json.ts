import { redactedJson } from '../model/secrets.ts';
import { counted } from './format.ts';
import { wrap } from './layout.ts';
import { faint, type Line, line, span } from './line.ts';

const MOST_CHARS = 500_000;

export function jsonLines(value: unknown, width: number): Line[] {
  const json = redactedJson(value ?? null, 2);
  const lines = json
    .slice(0, MOST_CHARS)
    .split('\n')
    .flatMap((text) => {
      const [key = ''] = /^\s*"[^"]{0,200}":/.exec(text) ?? [];
      return wrap(line(span(key, 'accent'), text.slice(key.length)), width);
    });
  return json.length <= MOST_CHARS
    ? lines
    : [...lines, line(faint(`… ${counted(json.length - MOST_CHARS, 'more character')}`))];
}
