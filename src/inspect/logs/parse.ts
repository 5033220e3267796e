import * as z from 'zod';
import type { LogEvent } from '../../model/event.ts';
import { bulkParser, isRecord, lenient, parseJson, text } from '../../model/lenient.ts';
import { plainId } from '../../rules/identity-links.ts';

const orNull = z.string().nullable().catch(null);
const engineLine = z.looseObject({
  ts: z.string(),
  trace_id: orNull,
  event: z.string(),
  sessionKey: orNull,
  from: orNull,
  level: text,
  message: text,
  sessionId: text,
});

/** The file's lines hold their arguments under "0", "1" and "2". The console's JSON style has `message` alone. */
const openClawLine = z.looseObject({
  time: text,
  level: text,
  message: text,
  traceId: text,
  session_id: text,
  _meta: lenient(z.looseObject({ date: text, logLevelName: text })),
});

const parseOpenClawLine = bulkParser(openClawLine);

const PAIR = /(?<![\w.])([a-zA-Z]\w*)=("(?:[^"\\]|\\.)*"|\S+)/g;
/** `message received: channel=…`, or `[compaction-diag] …`. */
const EVENT_NAME = /^(?:([a-zA-Z]+(?: [a-z]+){0,3}): \w+=|\[([\w-]+)\]|(Inbound message) )/;
/** Elsewhere `chatId` is the bot's own address, not the sender's. */
const PEER_CHAT = /^(telegram:\d+|user:.+)$/;

function senderIn(message: string, { from, channel, chatId = '' }: Record<string, string | undefined>): string | null {
  const inbound = /^Inbound message (\S+) ->/.exec(message)?.[1];
  return from ?? inbound ?? (channel && PEER_CHAT.test(chatId) ? `${channel}:${plainId(chatId)}` : null);
}

function subsystemOf(line: Record<string, unknown>): string | undefined {
  return /^\{"(?:subsystem|module)":"([^"]+)"/.exec(String(line[0]))?.[1] ?? text.parse(line.subsystem);
}

/** These say where a line was written, not what happened. */
const PLUMBING =
  /^(?:[012]|_meta|time|level|message|consoleMessage|subsystem|module|hostname|pid|threadId|isMainThread|(?:trace|span|parentSpan)(?:Id|Flags))$/;
const PAIRING_CODE = /(?<=\bcode\W{1,4})[A-Z2-9]{8}\b/g;

function fieldsOf(line: Record<string, unknown>, sentence: string): LogEvent['fields'] {
  const given = Object.entries([line[0], line[1], line[2]].find(isRecord) ?? line).flatMap(([name, value]) => {
    const plain = isRecord(value) ? value.message : value;
    const isKept = ['string', 'number', 'boolean'].includes(typeof plain) && !PLUMBING.test(name);
    return isKept && !(name === 'code' && /pair/i.test(sentence)) ? [[name, plain]] : [];
  });
  return given.length > 0 ? Object.fromEntries(given) : undefined;
}

/** The `name=value` pairs of a sentence, under those that were logged as fields. */
export function factsOf({
  message = '',
  fields,
}: Pick<LogEvent, 'message' | 'fields'>): Record<string, string | undefined> {
  const facts: Record<string, string | undefined> = Object.create(null);
  // The first counts, so that a pair quoted in a later message preview never replaces the real one.
  for (const [, name = '', value] of message.matchAll(PAIR)) if (value !== 'unknown') facts[name] ??= value;
  for (const name in fields) facts[name] = `${fields[name]}`;
  return facts;
}

function fromOpenClaw(line: z.infer<typeof openClawLine>, time: number): LogEvent {
  const subsystem = subsystemOf(line);
  const words = (subsystem ? [line[1], line[2]] : [line[0], line[1], line[2]]).filter((one) => typeof one === 'string');
  const sentence = line.message || words.join(' ');
  const message = /pair/i.test(sentence) ? sentence.replace(PAIRING_CODE, '[hidden]') : sentence;
  const fields = fieldsOf(line, message);
  const pairs = factsOf({ message, fields });
  const name = EVENT_NAME.exec(message)?.slice(1).find(Boolean);
  return {
    ts: new Date(time).toISOString(),
    trace_id: line.traceId ?? pairs.runId ?? null,
    event: name?.toLowerCase().replaceAll(' ', '.') ?? subsystem ?? 'log',
    sessionKey: pairs.sessionKey ?? /^session:(.+)/.exec(pairs.lane ?? '')?.[1] ?? null,
    from: senderIn(message, pairs),
    sessionId: pairs.sessionId ?? line.session_id,
    level: (line._meta?.logLevelName ?? line.level)?.toLowerCase(),
    channel: pairs.channel,
    subsystem,
    message,
    fields,
  };
}

/** A line of either log. One that cannot be read is kept as text, at the time of its neighbour. */
export function parseLogLine(stored: string, neighbour: LogEvent | undefined): LogEvent {
  const value = parseJson(stored);
  const own = stored.includes('"ts"') ? engineLine.safeParse(value).data : undefined;
  if (own) return own;
  const line = parseOpenClawLine(value);
  const time = Date.parse(line?._meta?.date ?? line?.time ?? '');
  if (line && !Number.isNaN(time)) return fromOpenClaw(line, time);
  const ts = neighbour?.ts ?? new Date(0).toISOString();
  return { ts, trace_id: null, event: 'unreadable', sessionKey: null, from: null, level: 'warn', message: stored };
}

/**
 * A line of the gateway's plain output. What its logger printed starts with a time, is in its own log too, and only
 * serves to date what precedes it.
 */
export function parseConsoleLine(stored: string, at: number): { at: number; event?: LogEvent } {
  const logged = Date.parse(/^\d{4}-\d\d-\d\dT\S+/.exec(stored)?.[0] ?? '');
  if (!Number.isNaN(logged)) return { at: logged };
  const ts = new Date(at).toISOString();
  return { at, event: { ts, trace_id: null, event: 'console', sessionKey: null, from: null, message: stored } };
}
