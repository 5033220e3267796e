import type { Hit, Snippet } from '../inspect/search/hit.ts';
import type { MemoryHit } from '../inspect/search/memory-search.ts';
import type { Titles } from '../inspect/sessions/titles.ts';
import { t } from '../model/language.ts';
import type { Transcript } from '../model/source.ts';
import { roleName } from './context/rows.ts';
import { dateTime, grouped } from './format.ts';
import { clip, fit, lastColumns, spread } from './layout.ts';
import { faint, joined, type Line, line, type Span, span, strong, textWidth, widthOf } from './line.ts';
import { sessionLabel } from './people.ts';
import { seenTag } from './sighting.ts';

const ARCHIVES = { live: '', reset: t`before a reset`, deleted: t`deleted`, backup: t`backup` };
const WHEN_AND_WHO = 28;
const MOST_SKIPPED_SHOWN = 3;

export function transcriptTitle(
  { sessionKey, sessionId, status, isInferred }: Transcript,
  titles: Titles,
  width: number,
): Line {
  const remark = ARCHIVES[status] || (sessionKey ? '' : t`no session names it`);
  // The key leads to the live transcript, so an archive can only be opened by its id.
  const id = sessionKey && status !== 'live' && faint(sessionId);
  return clip(
    joined([
      sessionKey ? sessionLabel(sessionKey, titles.ofKey(sessionKey), 'strong') : strong(sessionId),
      isInferred && faint(t`inferred`),
      remark && span(remark, 'warn'),
      id,
    ]),
    width,
  );
}

/** When, who, and as much around the match as fits. */
function matchLine(place: string, who: Span, snippet: Snippet, width: number): Line {
  const { before, found, after } = snippet;
  const spare = Math.max(0, width - WHEN_AND_WHO - textWidth(found));
  const lead = lastColumns(before, Math.max(Math.ceil(spare / 3), spare - textWidth(after)));
  return clip(line(fit([faint(place)], 17), fit([who], 10), ' ', lead, span(found, 'match'), after), width);
}

export function hitLine({ time, role, toolName, snippet, sighting }: Hit, width: number): Line {
  const who = toolName ? span(toolName, 'accent') : span(roleName(role), 'person');
  const tag = seenTag(sighting, width);
  const match = matchLine(time === undefined ? '' : dateTime(time), who, snippet, width - widthOf(tag) - tag.length);
  if (tag.length === 0) return match;
  return width === Infinity ? line(match, '  ', tag) : spread(match, tag, width);
}

export const memoryTitle = ({ name, agentId }: MemoryHit['file'], width: number): Line =>
  clip(joined([strong(name), faint(t`workspace of ${agentId}`)]), width);

export const memoryHitLine = ({ line: number, snippet }: MemoryHit, width: number): Line =>
  matchLine(t`line ${number}`, span(t`memory`, 'accent'), snippet, width);

export const skippedLine = (message: string): Line => line(span('! ', 'warn'), t`Left out: ${message}`);

export function firstSkipped(skipped: readonly string[]): Line[] {
  const more = skipped.length - MOST_SKIPPED_SHOWN;
  return [...skipped.slice(0, MOST_SKIPPED_SHOWN), ...(more > 0 ? [t`${grouped(more)} more`] : [])].map(skippedLine);
}
