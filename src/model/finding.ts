import type { Cure } from './cure.ts';

export type Severity = 'error' | 'warning' | 'info';

export interface Place {
  file: string;
  line?: number;
}

/** Something wrong with the state or the config, whether met while reading or found by the doctor. */
export interface Finding extends Partial<Place> {
  code: string;
  severity: Severity;
  message: string;
  fix: string;
  sessionKey?: string;
  /** Set where one cause can hit several sessions: all of them, with `sessionKey` first. */
  sessionKeys?: string[];
  /** What people call the first few of its sessions, by key. */
  names?: Record<string, string>;
  /** What it is about, where neither a session nor a file tells it from others with its code. */
  subject?: string;
  /** Why the session is not answering, in the words of the provider or the gateway. */
  error?: string;
  /** It rests on an error alone: the history shows no cause. */
  unverified?: boolean;
  /** When it happened, where a setting's age bears on it. */
  at?: number;
  /** How far it reaches, such as how many people or times. A dismissed finding is back when this changes. */
  extent?: number;
  /** The transcript entry to jump to. */
  entryId?: string;
  /** Config text that would put it right. */
  snippet?: string;
  cure?: Cure;
  /** The operator has accepted it as it is, which makes it a note. */
  dismissed?: boolean;
}

/** Something that an examination could not cover, so that an all-clear says nothing about it. */
export interface Unchecked {
  what: string;
  why: string;
  /** No examination covers it. The manual and the JSON say so, and a report does not repeat it. */
  isAlways?: boolean;
}

/** The same for a fault at every look, even once its session's transcript has been replaced. */
export const faultOf = ({ code, subject, sessionKey, sessionKeys, file }: Finding): string =>
  JSON.stringify([code, subject, sessionKeys ? undefined : (sessionKey ?? file)]);

export const sessionsOf = ({ sessionKey, sessionKeys }: Finding): string[] =>
  sessionKeys ?? (sessionKey === undefined ? [] : [sessionKey]);

/** By session key. A finding that is about several is under each. */
export function bySession(findings: readonly Finding[]): Map<string, Finding[]> {
  const groups = new Map<string, Finding[]>();
  for (const finding of findings)
    for (const key of sessionsOf(finding)) if (!groups.get(key)?.push(finding)) groups.set(key, [finding]);
  return groups;
}
