import type { Verdict } from '../../model/fate.ts';
import { t } from '../../model/language.ts';
import { briefError } from '../../model/provider-error.ts';
import type { ActivityReport } from '../../model/queue.ts';
import type { Arrival, Records } from '../../model/records.ts';
import type { Session } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import type { ChatRef } from '../../rules/chats.ts';
import type { Thread } from '../../rules/turns/exchanges.ts';
import type { Utterance } from '../../rules/turns/speakers.ts';
import type { Installation } from '../../storage/installation.ts';
import type { Outbox } from '../../storage/outbox.ts';
import type { Clue, Clues } from './clues.ts';

/** All that is known outside the transcripts. */
export interface Evidence {
  installation: Installation;
  since: number;
  now: number;
  records: Records;
  clues: Clues;
  activity: ActivityReport;
  outbox?: Outbox & { hasAdapter: boolean };
  /** Finds the transcripts that resets have replaced in the window. They are listed when this is first called. */
  replaced(): Promise<(session: Session) => Transcript[]>;
  /** The clues and failed sends that some message's fate accounts for, so far. */
  explained: Set<Clue | Records['failedSends'][number]>;
}

/** A turn in a transcript, on its way to a verdict. */
export interface StoredTurn extends Thread {
  session: Session;
  /** Where its reply goes, if it goes to a chat. */
  chat?: ChatRef;
  /** One for each person's message in it. */
  messages: { utterance: Utterance; arrival?: Arrival }[];
  verdict: Verdict;
}

export const RECORD_MORE = t`logging.level "debug" would record more.`;

/** `lead` is a sentence without its end. */
export function quoting(lead: string, stored: string): Pick<Verdict, 'cause' | 'error'> {
  const error = briefError(stored);
  return { cause: t`${lead}: "${error}".`, error };
}

/** The last time before `until` at which the gateway is known to have been alive. A kill leaves no time of its own. */
export const lastSignOfLife = ({ records, clues }: Evidence, until = Infinity): number =>
  Math.max(
    0,
    ...[records.arrivals, records.sends, records.boots, clues.all].map(
      (list) => list.findLast(({ at }) => at < until)?.at ?? 0,
    ),
  );
