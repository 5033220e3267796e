import type { StoredLine } from '../../model/entry.ts';
import { NotFound } from '../../model/errors.ts';
import { escapeControls } from '../../model/json.ts';
import { t } from '../../model/language.ts';
import { LIMITS, tooMuchAtOnce } from '../../model/limits.ts';
import type { Transcript } from '../../model/source.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { scanLines } from '../../storage/lines.ts';
import { oldestFirst } from '../../storage/oldest-first.ts';
import { walkHistory } from '../history/history.ts';
import type { Sifting } from '../transcripts/sifting.ts';
import { markdownOf, markdownTitle, type Pen } from './markdown.ts';
import { maskedJson, maskText } from './mask.ts';

export type ExportFormat = 'md' | 'jsonl';

interface ExportOptions extends Sifting {
  format: ExportFormat;
  redact: boolean;
}

const MASKING: Pen = { text: maskText, json: maskedJson };
const VERBATIM: Pen = { text: (text) => text, json: (value, indent) => JSON.stringify(value, undefined, indent) };

export const formatOf = (file: string | undefined): ExportFormat => (/\.jsonl$/i.test(file ?? '') ? 'jsonl' : 'md');

async function* jsonl(transcript: Transcript, options: ExportOptions): AsyncGenerator<string> {
  const written = ({ entry, text, position, damage }: StoredLine): string => {
    if (entry) return `${escapeControls(options.redact ? maskedJson(JSON.parse(text)) : text)}\n`;
    options.onSkipped(`${transcript.file}:${position} ${damage}`);
    return '';
  };
  for await (const lines of scanLines(transcript, options)) yield lines.map(written).join('');
}

async function* markdown(transcript: Transcript, profile: Profile, options: ExportOptions): AsyncGenerator<string> {
  const pen = options.redact ? MASKING : VERBATIM;
  yield markdownTitle(transcript, pen);
  const pages = oldestFirst((walk) => walkHistory(transcript, profile, walk), { ...options, size: transcript.size() });
  for await (const items of pages) yield items.map((item) => markdownOf(item, pen)).join('');
}

/** A transcript to share, piece by piece: the active branch as Markdown, or every stored entry as JSONL. */
export function exportOf(transcript: Transcript, profile: Profile, options: ExportOptions): AsyncIterable<string> {
  if (transcript.size() === undefined) {
    const message = t`${transcript.sessionKey ?? transcript.sessionId} has no transcript in ${transcript.file}.`;
    throw new NotFound('no-transcript', message, t`A session has none before its first turn.`);
  }
  return options.format === 'jsonl' ? jsonl(transcript, options) : markdown(transcript, profile, options);
}

export async function asOneText(pieces: AsyncIterable<string>): Promise<string> {
  let text = '';
  for await (const piece of pieces) {
    text += piece;
    if (text.length > LIMITS.answerChars) throw tooMuchAtOnce(t`Leave out --json, or add --output.`);
  }
  return text;
}
