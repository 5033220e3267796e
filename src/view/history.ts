import type { Divider } from '../inspect/history/dividers.ts';
import { type HistoryItem, itemText } from '../inspect/history/history.ts';
import type { ItemMarks } from '../inspect/history/marks.ts';
import { NOT_UTF8 } from '../model/encoding.ts';
import type { Fate } from '../model/fate.ts';
import { isJump } from '../model/jump.ts';
import { t } from '../model/language.ts';
import { isRecord } from '../model/lenient.ts';
import { type Block, blocksOf, isFailedResult, type Message, textOf } from '../model/message.ts';
import { NEWER_LINE } from '../model/newer.ts';
import { plainError } from '../model/provider-error.ts';
import type { Activity, WaitingMessage } from '../model/queue.ts';
import { redactedEnd, redactedStart } from '../model/secrets.ts';
import type { Sight, Sighting } from '../model/sighting.ts';
import { termFor } from '../model/terms.ts';
import { roughDuration } from '../model/time.ts';
import { saysTooLittle } from '../rules/compaction.ts';
import { isInjected, isSilent } from '../rules/turns/calls.ts';
import type { Utterance } from '../rules/turns/speakers.ts';
import { calendarDay, clockTime, compact, counted, dateTime } from './format.ts';
import { clip, fit, hanging, rule, spread, wrap } from './layout.ts';
import { faint, joined, type Line, line, span, type Tone, textLines, widthOf } from './line.ts';
import { markdownLines } from './markdown.ts';
import { personLabel } from './people.ts';
import { seenTag, sightingLine } from './sighting.ts';
import { verdictLines, whoLine } from './trace.ts';

interface ItemStyle {
  width: number;
  /** Tool calls, results, thinking and summaries in full. */
  unfolded: boolean;
  /** Text past this many characters is left out, with a note. */
  mostChars: number;
  /** Whose people are speaking, for their colours. */
  sessionKey?: string;
  /** Without it, nothing is marked. */
  sight?: Sight;
  /** For a compaction. */
  divider?: Divider;
  /** By tool result, what stands at the end of its line. */
  tags?: ReadonlyMap<Message | undefined, Line>;
}

const TIME_WIDTH = 6;

const LEAST_OPENING = 8;
const PENDING_CHARS = 600;

/** Narrow panes give the text more room. */
const nameWidthAt = (width: number): number => (width < 64 ? 11 : width < 96 ? 14 : 20);

/** Who speaks, in a column of its own. */
export function speech(time: number | undefined, who: Line, body: (width: number) => Line[], width: number): Line[] {
  const nameWidth = nameWidthAt(width);
  const label = line(fit(line(time !== undefined && faint(clockTime(time))), TIME_WIDTH), fit(who, nameWidth), ' ');
  const lines = body(Math.max(8, width - TIME_WIDTH - nameWidth - 1));
  return hanging(label, lines.length > 0 ? lines : [line(faint(t`(empty)`))], width);
}

function limited(text: string, { mostChars }: ItemStyle, draw: (shown: string) => Line[]): Line[] {
  if (text.length <= mostChars) return draw(text);
  const note = t`… ${counted(text.length - mostChars, 'more character')}; an export has them`;
  return [...draw(redactedStart(text, mostChars)), line(faint(note))];
}

const prose = (text: string, style: ItemStyle, tone?: Tone): Line[] =>
  limited(text, style, (shown) => textLines(shown, tone));
const markdown = (text: string, style: ItemStyle, width: number): Line[] =>
  limited(text, style, (shown) => markdownLines(shown, width));
const opening = (text: string): string => redactedStart(text, 1000).replace(/\s+/g, ' ').trim();

function foldable(heading: Line, summary: string, full: string, style: ItemStyle, width: number): Line[] {
  if (style.unfolded) return [line(faint('▾ '), heading), ...prose(full, style, 'faint')];
  return [clip(line(faint('▸ '), heading, faint(` ${opening(summary)}`)), width)];
}

export function speakerLabel({ speaker, sender }: Utterance, width: number, sessionKey?: string): Line {
  if (speaker !== 'person' && speaker !== 'unknown') return line(span(termFor(speaker), 'warn'));
  return personLabel(sender ?? {}, sessionKey, nameWidthAt(width));
}

const attachments = (message: Message): Line[] =>
  blocksOf(message.content).flatMap(({ type, mimeType }) =>
    type === 'text' ? [] : [line(faint(`[${mimeType ?? type}]`))],
  );

const outcomeOf = (result: Message): Line =>
  line(
    isFailedResult(result) ? span(t`✗ failed`, 'bad') : faint('✓'),
    faint(t` ${compact(textOf(result.content).length)} chars`),
    ...attachments(result).map((one) => line(' ', one)),
  );

/** `▸ exec npm test  ✓ 1.2k chars  12 passed`. The arguments give way to the outcome. */
function callLines(block: Block, result: Message | undefined, style: ItemStyle, width: number): Line[] {
  const values = isRecord(block.arguments) ? Object.values(block.arguments) : [block.arguments];
  const summary = values.map((value) => (typeof value === 'string' ? value : JSON.stringify(value))).join(' ');
  const [name, full] = [line(span(block.name ?? t`tool`, 'accent')), JSON.stringify(block.arguments ?? {}, null, 2)];
  if (!result) return foldable(name, summary, full, style, width);
  const tag = style.tags?.get(result) ?? [];
  if (tag.length > 0) {
    const [first = [], ...rest] = callLines(block, result, { ...style, tags: undefined }, width - widthOf(tag) - 1);
    return [spread(first, tag, width), ...rest];
  }
  const [outcome, text] = [outcomeOf(result), textOf(result.content)];
  if (style.unfolded) return [...foldable(name, summary, full, style, width), outcome, ...prose(text, style, 'faint')];
  const [call] = foldable(name, summary, full, style, Math.max(8, width - widthOf(outcome) - 2));
  const head = line(call, '  ', outcome);
  return [
    widthOf(head) + LEAST_OPENING > width ? clip(head, width) : clip(line(head, faint(` ${opening(text)}`)), width),
  ];
}

function blockLines(block: Block, results: readonly Message[], style: ItemStyle, width: number): Line[] {
  if (block.type === 'text') {
    const text = block.text?.trim() ?? '';
    if (text === '') return [];
    return isSilent(text) ? [line(faint(t`(stayed silent: ${text})`))] : markdown(text, style, width);
  }
  if (block.type === 'thinking')
    return foldable(line(faint(t`thinking`)), block.thinking ?? '', block.thinking ?? '', style, width);
  if (block.type !== 'toolCall') return [line(faint(`[${block.mimeType ?? block.type}]`))];
  return callLines(
    block,
    results.find(({ toolCallId }) => toolCallId === block.id),
    style,
    width,
  );
}

function assistantLines(message: Message, results: readonly Message[], style: ItemStyle, width: number): Line[] {
  const lines = blocksOf(message.content).flatMap((block) => blockLines(block, results, style, width));
  if (message.stopReason === 'error')
    return [
      ...lines,
      ...prose(`✗ ${style.unfolded ? message.errorMessage : plainError(message.errorMessage)}`, style, 'bad'),
    ];
  return message.stopReason === 'aborted' || message.openclawAbort
    ? [...lines, line(span(t`■ aborted`, 'warn'))]
    : lines;
}

function resultLines(message: Message, style: ItemStyle, width: number): Line[] {
  const text = textOf(message.content);
  const heading = line(faint(`${message.toolName ?? t`result`} `), outcomeOf(message));
  return foldable(heading, text, text, style, width);
}

function messageLines(
  { time, utterances }: HistoryItem,
  message: Message,
  results: readonly Message[],
  style: ItemStyle,
): Line[] {
  const say = (who: Line, body: (width: number) => Line[], at = time): Line[] => speech(at, who, body, style.width);
  if (utterances) {
    return utterances.flatMap((utterance, index) =>
      say(speakerLabel(utterance, style.width, style.sessionKey), () => [
        ...prose(utterance.text, style),
        ...(index === utterances.length - 1 ? attachments(message) : []),
      ]),
    );
  }
  if (message.role === 'toolResult')
    return speech(undefined, [], (width) => resultLines(message, style, width), style.width);
  if (message.role !== 'assistant') {
    const text = textOf(message.content);
    return say(line(faint(message.role)), (width) => foldable([], text, text, style, width));
  }
  return say(line(isInjected(message) ? faint(t`gateway`) : span(t`assistant`, 'good')), (width) =>
    assistantLines(message, results, style, width),
  );
}

/** A reply that is still arriving. */
export const streamingLines = (text: string, width: number): Line[] =>
  speech(
    undefined,
    line(span(t`assistant`, 'good')),
    (room) => markdownLines(`${redactedEnd(text, 20_000)}▍`, room),
    width,
  );

export function markLines({ verdicts, unstored }: ItemMarks, width: number): Line[] {
  const said = (fate: Fate, room: number): Line[] => [
    ...textLines(fate.text ?? t`(text not on record)`, 'faint'),
    ...verdictLines(fate, room),
  ];
  return [
    ...verdicts.flatMap((fate) => speech(undefined, [], (room) => verdictLines(fate, room), width)),
    ...unstored.flatMap((fate) =>
      speech(fate.at, whoLine(fate, nameWidthAt(width)), (room) => said(fate, room), width),
    ),
  ];
}

/** A turn that has said nothing yet. A gateway starts its clock again at each retry, so `fate` has the better time. */
export function workingLines(
  { tool, approval, runningSince }: Activity,
  now: number,
  width: number,
  fate?: Fate,
): Line[] {
  const refusals = tool || approval ? undefined : fate?.cause;
  const since = tool?.since ?? (refusals ? fate?.at : runningSince);
  const doing = approval
    ? span(t`waits for approval to run: ${approval.command}`, 'warn')
    : span(tool ? t`running ${tool.name}…` : refusals ? t`trying again…` : t`thinking…`, 'accent');
  const text = line(doing, since !== undefined && faint(` ${roughDuration(now - since)}`));
  return speech(
    undefined,
    line(span(t`assistant`, 'good')),
    () => [text, ...(refusals ? textLines(refusals, 'warn') : [])],
    width,
  );
}

/** A message that waits or is being steered into a turn, until the transcript has it. */
export function pendingMessageLines(
  { text, from = 'operator' }: Pick<WaitingMessage, 'text' | 'from'>,
  width: number,
): Line[] {
  const lines = prose(text, { width, unfolded: false, mostChars: PENDING_CHARS });
  return speech(
    undefined,
    line(span(from === 'operator' ? termFor(from) : from, from === 'operator' ? 'warn' : 'strong')),
    () => [...lines.slice(0, -1), line(lines.at(-1), faint(t` (pending)`))],
    width,
  );
}

function compactionTitle({ entry, time }: HistoryItem, { unfolded, divider }: ItemStyle): Line {
  const isEmpty = entry !== undefined && saysTooLittle(entry);
  const what = divider?.isFurtherUp ? t`compacted; the cut is further up` : t`the above was summarised`;
  return joined([
    span(`${unfolded ? '▾' : '▸'} ${what}`, 'warn'),
    isEmpty && span(t`the summary says nothing`, 'bad'),
    divider?.tokens !== undefined && faint(t`${compact(divider.tokens)} tokens`),
    time !== undefined && faint(t`compacted ${dateTime(time)}`),
  ]);
}

function markerLines(item: HistoryItem, style: ItemStyle): Line[] {
  const { kind, entry, time, damage, position } = item;
  const { width, unfolded } = style;
  if (item.text === NEWER_LINE)
    return wrap(line(span(t`? An entry ${damage}. Update it to read this.`, 'warn')), width);
  if (!entry)
    return wrap(
      line(span(t`✗ The line at byte ${position} ${damage}. It is skipped; the doctor has more.`, 'bad')),
      width,
    );
  const when = time !== undefined && faint(dateTime(time));
  if (kind === 'reset')
    return [rule(width, joined([span(t`reset${entry.reason ? ` (${entry.reason})` : ''}`, 'warn'), when]))];
  if (isJump(entry)) return [rule(width, joined([span(itemText(item), 'warn'), when]))];
  const text = entry.summary ?? textOf(entry.content);
  if (kind === 'note')
    return speech(
      time,
      line(faint(t`note`)),
      (room) => foldable(line(faint(entry.customType ?? entry.type)), text, text, style, room),
      width,
    );
  return [
    rule(width, compactionTitle(item, style)),
    ...(unfolded ? [...markdown(text, style, width), rule(width)] : []),
  ];
}

/** What the model lacks of a message and its results, and of which. The weightiest comes first. */
function lossesOf(items: readonly HistoryItem[], sight: Sight | undefined): { sighting: Sighting; of?: string }[] {
  const sightings = items.flatMap(({ entry, time }) =>
    sight && entry?.message ? { sighting: sight({ id: entry.id, time }, true), of: entry.message.toolName } : [],
  );
  const [own, ...results] = sightings;
  const telling = [
    ...(own ? [{ ...own, of: undefined }] : []),
    ...results.filter(({ sighting }) => sighting.cause !== own?.sighting.cause),
  ];
  return telling.filter(({ sighting }) => sighting.cause !== undefined);
}

/** A message that the model has whole has no tag. */
function withSightings(item: HistoryItem, results: readonly HistoryItem[], style: ItemStyle): Line[] {
  const message = item.entry?.message as Message;
  const { width, unfolded, sight } = style;
  // A call that failed before it said anything has nothing to forget.
  const losses = message.content?.length === 0 ? [] : lossesOf([item, ...results], sight);
  const answers = results.flatMap(({ entry }) => entry?.message ?? []);
  const tag = seenTag(losses.find(({ sighting, of }) => !of && sighting.seen !== 'whole')?.sighting, width);
  const tags = new Map(
    results.map(({ entry, time }) => [
      entry?.message,
      tag.length > 0 ? [] : seenTag(sight?.({ id: entry?.id, time }, true), width),
    ]),
  );
  const [first = [], ...rest] = messageLines(item, message, answers, {
    ...style,
    tags,
    width: width - (tag.length > 0 ? widthOf(tag) + 1 : 0),
  });
  const causes = (unfolded ? losses : []).map(({ sighting, of }) =>
    line(of && faint(`${of}: `), sightingLine(sighting)),
  );
  return [
    tag.length > 0 ? spread(first, tag, width) : first,
    ...rest,
    ...(causes.length > 0 ? speech(undefined, [], () => causes, width) : []),
  ];
}

/** Each of `results` is drawn in the row of its call. */
export function itemLines(item: HistoryItem, style: ItemStyle, results: readonly HistoryItem[] = []): Line[] {
  const lines = item.kind === 'message' ? withSightings(item, results, style) : markerLines(item, style);
  if (item.isGarbled)
    lines.push(...wrap(line(span(t`! This line ${NOT_UTF8}; the doctor has more.`, 'warn')), style.width));
  const gap = line(span(t`✗ broken chain: the model is sent nothing above this line`, 'bad'));
  return item.behindGap ? [...lines, rule(style.width, gap)] : lines;
}

/** The date, above the first item and wherever it changes. */
export function dayLines(
  { time }: HistoryItem,
  previous: HistoryItem | undefined,
  width: number,
  note?: string,
): Line[] {
  if (time === undefined) return [];
  const isSameDay = previous?.time !== undefined && calendarDay(previous.time) === calendarDay(time);
  return isSameDay ? [] : [rule(width, joined([faint(calendarDay(time)), note && faint(note)]))];
}
