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
  /** What it is about, where neither a session nor a file tells it from others with its code. */
  subject?: string;
  /** Why the session is not answering, in the words of the provider or the gateway. */
  error?: string;
  /** It rests on an error alone: the history shows no cause. */
  unverified?: boolean;
  /** The transcript entry to jump to. */
  entryId?: string;
  /** Config text that would put it right. */
  snippet?: string;
  cure?: Cure;
}

/** Something that an examination could not cover, so that an all-clear says nothing about it. */
export interface Unchecked {
  what: string;
  why: string;
}

/** The same for a fault at every look, even once its session's transcript has been replaced. */
export const faultOf = ({ code, subject, sessionKey, file }: Finding): string =>
  JSON.stringify([code, subject, sessionKey ?? file]);
