import { t } from '../model/language.ts';
import type { Target } from '../model/session.ts';
import { plainId } from '../rules/identity-links.ts';
import { channelOfKey } from '../rules/keys.ts';
import { shortKey } from './format.ts';
import { faint, type Line, line, PERSON_TONES, span, type Tone, textWidth } from './line.ts';

const MOST_SESSIONS_KEPT = 200;

/** By session key, the colours given out so far. Every pane asks here, so a person has one colour in all of them. */
const given = new Map<string, Map<string, Tone>>();

const firstChoice = (id: string): number => [...id].reduce((sum, one) => (sum * 31 + one.charCodeAt(0)) % 65_521, 0);

/** A colour that follows from the id, unless someone else in the session has it and another is free. */
export function personTone(senderId: string, sessionKey = ''): Tone {
  const id = plainId(senderId);
  const start = firstChoice(id) % PERSON_TONES.length;
  const choices = [...PERSON_TONES.slice(start), ...PERSON_TONES.slice(0, start)];
  if (sessionKey === '') return choices[0] as Tone;
  const tones = given.get(sessionKey) ?? new Map<string, Tone>();
  if (given.size >= MOST_SESSIONS_KEPT && !given.has(sessionKey)) given.delete(given.keys().next().value as string);
  given.set(sessionKey, tones);
  if (!tones.has(id)) {
    const taken = new Set(tones.values());
    tones.set(id, choices.find((tone) => !taken.has(tone)) ?? (choices[0] as Tone));
  }
  return tones.get(id) as Tone;
}

interface Person {
  id?: string;
  name?: string;
  channel?: string;
}

/** A name in its colour. The channel follows if there is `room`, and the session's key does not say it. */
export function personLabel({ id, name, channel }: Person, sessionKey?: string, room = Infinity): Line {
  const called = name ?? id ?? t`user`;
  const isTelling = channel !== undefined && channel !== channelOfKey(sessionKey ?? '');
  return line(
    span(called, personTone(id ?? called, sessionKey)),
    isTelling && textWidth(`${called} ${channel}`) <= room && faint(` ${channel}`),
  );
}

/** Eight digits tell UUIDs apart. */
export const briefKey = (key: string): string =>
  shortKey(key).replace(/\b([0-9a-f]{8})(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/g, '$1…');

/** The name first, since that is how people are known, and the key in second place. */
export function sessionLabel(key: string, name: string | undefined, tone: Tone = 'plain'): Line {
  const short = shortKey(key);
  return !name || short.endsWith(name) ? line(span(short, tone)) : line(span(name, tone), faint(` ${short}`));
}

/** The same for a sentence: `王伟 (agent:main:telegram:direct:5550004)`. */
export const whom = ({ key, name }: Pick<Target, 'key' | 'name'>): string => (name ? `${name} (${key})` : key);
