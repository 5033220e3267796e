import type { Preview } from '../../inspect/context/preview.ts';
import type { ContextRow } from '../../inspect/context/rows.ts';
import { entryTime } from '../../model/entry.ts';
import { t } from '../../model/language.ts';
import { type Message, textOf } from '../../model/message.ts';
import { counted } from '../../model/numbers.ts';
import { redactedStart } from '../../model/secrets.ts';
import { termFor } from '../../model/terms.ts';
import { utterancesOf } from '../../rules/turns/speakers.ts';
import { compact } from '../format.ts';
import { speakerLabel, speech } from '../history.ts';
import { clip, spread, wrap } from '../layout.ts';
import { faint, joined, type Line, line, span, textLines, widthOf } from '../line.ts';
import { markdownLines } from '../markdown.ts';
import { roleName } from './rows.ts';
import { MARKS } from './summary.ts';

const MOST_LINES = 6;
const MOST_CHARS = 2000;

/** A reply that only calls tools is told by its results. */
export const isWorthReading = ({ role, action, stored, sent }: ContextRow): boolean =>
  role === 'assistant'
    ? textOf((stored ?? sent)?.content).trim() !== '' || (action !== 'kept' && action !== 'merged')
    : role !== 'custom' || sent !== undefined;

/** The system prompt and tools, folded. */
export function fixedPromptLines({ overhead, fixedParts }: Preview, width: number): Line[] {
  const [tools = 0, skills = 0, files = 0] = ['tool', 'skill', 'file'].map(
    (kind) => fixedParts.filter((part) => part.kind === kind).length,
  );
  const size = overhead ? t`${compact(overhead.tokens)} tokens` : t`size unknown`;
  const parts = joined([
    t`fixed prompt`,
    size,
    tools > 0 && counted(tools, 'tool'),
    skills > 0 && counted(skills, 'skill'),
    files > 0 && counted(files, 'file'),
  ]);
  return speech(undefined, [faint(t`system`)], (room) => [clip(line(faint('▸ '), parts), room)], width);
}

function verdictOf({ action, step, reason, charsBefore, charsAfter }: ContextRow): Line {
  if (action === 'kept' || action === 'merged') return [];
  const [, tone] = MARKS[action];
  if (action === 'trimmed' || action === 'cut')
    return [span(`${termFor(action)} ${compact(charsBefore)} → ${compact(charsAfter)}`, tone)];
  if (action === 'cleared')
    return [span(t`${step === 'provider' ? t`likely ` : ''}cleared ${compact(charsBefore)} chars`, tone)];
  return [span(`${action === 'dropped' ? t`not sent` : action}: ${reason}`, tone)];
}

function firstLines(lines: Line[], room: number): Line[] {
  const wrapped = lines.flatMap((one) => wrap(one, room));
  return wrapped.length > MOST_LINES
    ? [...wrapped.slice(0, MOST_LINES - 1), [faint(t`… enter shows the rest`)]]
    : wrapped;
}

function resultLine(row: ContextRow, room: number): Line {
  const verdict = verdictOf(row);
  const size = verdict.length > 0 ? verdict : [faint(t`${compact(row.charsAfter)} chars`)];
  const sign = verdict.length > 0 ? span(...MARKS[row.action]) : faint('▸');
  const call = line(sign, ' ', span(row.toolName ?? t`result`, 'accent'), faint(` ${row.subject()}`));
  return spread(call, clip(size, Math.max(room - 16, Math.min(widthOf(size), 12))), room);
}

/** One message as the model gets it, with what is taken from it marked in place. */
export function conversationLines(row: ContextRow, width: number, sessionKey?: string): Line[] {
  const { role, entry, stored, sent } = row;
  const message = (stored ?? sent) as Message;
  if (role === 'toolResult') return speech(undefined, [], (room) => [resultLine(row, room)], width);
  const time = entry && entryTime(entry);
  const verdict = verdictOf(row);
  const say = (who: Line, text: string, isMarkdown: boolean): Line[] => {
    const shown = redactedStart(text.trim(), MOST_CHARS);
    const isSent = row.action !== 'dropped';
    const body = (room: number): Line[] =>
      shown === ''
        ? []
        : firstLines(
            isMarkdown && isSent ? markdownLines(shown, room) : textLines(shown, isSent ? 'plain' : 'faint'),
            room,
          );
    return speech(time, who, (room) => [...body(room), ...(verdict.length > 0 ? [verdict] : [])], width);
  };
  if (role === 'user')
    return utterancesOf(message).flatMap((one) => say(speakerLabel(one, width, sessionKey), one.text, false));
  const who = span(roleName(role), role === 'assistant' ? 'good' : 'warn');
  return say([who], entry?.summary ?? textOf(message.content), true);
}
