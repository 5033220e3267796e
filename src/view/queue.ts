import { t } from '../model/language.ts';
import type { Activity, QueueMode, WaitingMessage } from '../model/queue.ts';
import { briefDuration, roughDuration, SECOND } from '../model/time.ts';
import type { QueuePolicy } from '../rules/queue.ts';
import { counted } from './format.ts';
import { staleMark } from './health.ts';
import { clip, fit, hanging } from './layout.ts';
import { faint, joined, type Line, line, span, strong, textLines } from './line.ts';

const MODE_MEANING: Record<QueueMode, string> = {
  collect: t`what waits becomes one turn`,
  followup: t`one turn for each message`,
  steer: t`joins the running turn after its next tool call`,
  'steer-backlog': t`joins the running turn, and gets a turn of its own too`,
  interrupt: t`aborts the running turn, and the newest runs`,
};

interface QueueView {
  policy: QueuePolicy;
  /** Absent when nothing is running or waiting, as far as can be seen. */
  activity?: Activity;
  observable: boolean;
  /** What cannot be seen, and why. */
  note?: string;
  /** When a gateway that no longer answers said this. */
  staleSince?: number;
}

const seconds = (ms: number): string => `${(ms / SECOND).toFixed(1)}s`;

function turnLine({ activity, observable, staleSince }: QueueView, now: number): Line {
  if (!activity?.running) return [faint(observable ? t`none` : t`not observable`)];
  const { runningSince, runningText, tool, suspendedPid } = activity;
  if (staleSince !== undefined) return joined([line(faint(t`was running `), staleMark(staleSince, now)), runningText]);
  if (suspendedPid) return joined([span(t`held by process ${suspendedPid}, which is suspended`, 'warn'), runningText]);
  return joined([
    span(runningSince === undefined ? t`● running` : t`● running for ${roughDuration(now - runningSince)}`, 'good'),
    tool && span(t`in ${tool.name} for ${roughDuration(now - tool.since)}`, 'accent'),
    runningText,
  ]);
}

function approvalLines({ id, command, since, expiresAt }: NonNullable<Activity['approval']>, now: number): Line[] {
  const waited = since === undefined ? '' : t` for ${roughDuration(now - since)}`;
  const expiry = expiresAt !== undefined && faint(t`expires in ${roughDuration(expiresAt - now)}`);
  return [
    joined([span(t`waiting${waited}`, 'warn'), expiry, span(command, 'code')]),
    [faint(t`To decide, send: /approve ${id} allow-once (or deny)`)],
  ];
}

export function questionLines({ id, text, expiresAt }: NonNullable<Activity['question']>, now: number): Line[] {
  const left = roughDuration(Math.max(0, expiresAt - now));
  return [
    ...textLines(text, 'warn'),
    [faint(t`clawscope permission --allow ${id} (or --deny). In ${left} the answer is no.`)],
  ];
}

function waitingLine({ activity, observable, note, policy }: QueueView, now: number): Line {
  const { waiting = [], drainsAt = 0, dropped = 0, stalled } = activity ?? {};
  if (!observable && waiting.length === 0) return joined([span(t`not observable`, 'warn'), note && faint(note)]);
  return joined([
    waiting.length > 0 ? strong(counted(waiting.length, 'message')) : faint(t`nothing`),
    waiting.length > 0 && drainsAt > now && span(t`debounce ends in ${seconds(drainsAt - now)}`, 'accent'),
    dropped > 0 && span(t`${dropped} dropped at the cap of ${policy.cap}`, 'warn'),
    stalled && span(t`no process is running them; the next write will`, 'warn'),
    !observable && note && faint(note),
  ]);
}

const messageLine = ({ text, from, acceptedAt }: WaitingMessage, index: number, now: number): Line =>
  line(
    faint(`${index + 1}`.padStart(3)),
    faint(acceptedAt === undefined ? ' ' : ` ${briefDuration(now - acceptedAt).padStart(3)} `),
    from !== undefined && span(`${from} `, 'person'),
    text,
  );

/** One session's queue: its mode and where that comes from, the running turn, and what waits. */
export function queueLines(view: QueueView, now: number, width: number): Line[] {
  const { mode, source, warning, debounceMs, cap, drop } = view.policy;
  const { stranded } = view.activity ?? {};
  const listOf = (messages: WaitingMessage[] = []): Line[] =>
    messages.map((message, index) => clip(messageLine(message, index, now), width));
  const field = (label: string, ...body: Line[]): Line[] => hanging(fit([faint(label)], 9), body, width);
  return [
    ...field(
      t`Mode`,
      line(strong(mode), t` from ${source}`, faint(t`: ${MODE_MEANING[mode]}`)),
      [faint(t`debounce ${seconds(debounceMs)} · cap ${cap} · drop ${drop}`)],
      ...(warning ? [[span(warning, 'warn')]] : []),
    ),
    clip(line(fit([faint(t`Turn`)], 9), turnLine(view, now)), width),
    ...(view.activity?.approval ? field(t`Approval`, ...approvalLines(view.activity.approval, now)) : []),
    ...(view.activity?.question ? field(t`Asks`, ...questionLines(view.activity.question, now)) : []),
    ...field(t`Waiting`, waitingLine(view, now)),
    ...listOf(view.activity?.waiting),
    ...(stranded
      ? field(
          t`Stranded`,
          line(
            span(t`${counted(stranded.length, 'message')} interrupted`, 'bad'),
            t`, which will not run. Send again.`,
          ),
        )
      : []),
    ...listOf(stranded),
  ];
}
