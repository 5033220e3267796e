import { redact } from '../../model/secrets.ts';
import type { Sighting } from '../../model/sighting.ts';
import type { Transcript } from '../../model/source.ts';
import { wholeSlice } from '../../rules/pruning/trim.ts';
import type { Range } from './finder.ts';

export interface Query {
  text: string;
  isRegex: boolean;
  limit?: number;
}

/** On one line, with secrets masked. */
export type Snippet = Record<'before' | 'found' | 'after', string>;

/** The first match in one entry. */
export interface Hit {
  transcript: Transcript;
  entryId?: string;
  time?: number;
  /** A message's role, another entry's type, `damaged`, or `sender` for a person's name. */
  role: string;
  toolName?: string;
  snippet: Snippet;
  /** Not for a match in a row, or in a line that is no entry. */
  sighting?: Sighting;
}

const CHARS_BEFORE = 60;

const CHARS_FOUND = 200;

const CHARS_AFTER = 120;

/** Secrets are masked before the cut, which could leave a part of one that no longer looks like it. */
function masked(text: string, [start, end]: Range): [string, Range] {
  const safe = redact(text);
  if (safe === text) return [text, [start, end]];
  const at = safe.indexOf(text.slice(start, end));
  if (at >= 0) return [safe, [at, at + end - start]];
  const mask = Math.max(0, safe.lastIndexOf('[', redact(text.slice(0, start)).length));
  return [safe, [mask, safe.indexOf(']', mask) + 1]];
}

export function snippetAround(stored: string, range: Range): Snippet {
  const [text, [start, matchEnd]] = masked(stored, range);
  const end = Math.min(matchEnd, start + CHARS_FOUND);
  const part = (from: number, to: number): string => wholeSlice(text, Math.max(0, from), to).replace(/\s+/g, ' ');
  // A copy, since a slice would keep the whole text in memory.
  return structuredClone({
    before: (start > CHARS_BEFORE ? '…' : '') + part(start - CHARS_BEFORE, start).trimStart(),
    found: part(start, end),
    after: part(end, end + CHARS_AFTER).trimEnd() + (end + CHARS_AFTER < text.length ? '…' : ''),
  });
}
