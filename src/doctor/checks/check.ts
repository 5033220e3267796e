import type { ExplainedChange } from '../../inspect/context/size-changes.ts';
import type { ExaminedLink } from '../../inspect/routes/links.ts';
import type { Account } from '../../inspect/trace/account.ts';
import type { Finding } from '../../model/finding.ts';
import { t } from '../../model/language.ts';

import type { Session } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import type { SeenSender } from '../../rules/turns/senders.ts';
import type { Spot } from '../../rules/turns/turn.ts';
import type { Installation } from '../../storage/installation.ts';
import type { Digest, Tally } from '../scan/digest.ts';

/** What a second look says of the digest's `sizeChange` and `thinSummary`. */
export interface PromptLosses {
  change?: ExplainedChange;
  /** How many messages the thin summary stands for. */
  summarised?: number;
}

/** One session, with what its transcript holds. */
interface SessionFacts {
  installation: Installation;
  session: Session;
  file: string;
  digest: Digest;
  /** Recorded and inferred, in the order in which they first spoke. */
  senders: SeenSender[];
  /** Human turns that nothing ties to a sender, where more than one could have written them. */
  untracedTurns: number;
  /** Whether requests are refused, and what the model is sent holds something that would cause that. */
  holdsPoison: boolean;
  losses: PromptLosses;
  now: number;
  /** While the answer is no, the session is checked again once it would be yes. */
  isOlderThan(time: number, ms: number): boolean;
}

/** A session check's findings are given the session's key, and its transcript unless they name another file. */
export type SessionCheck = (facts: SessionFacts) => Finding | undefined;

/** Needs no row, so it also runs on transcripts that have none. */
export type TranscriptCheck = (transcript: Pick<SessionFacts, 'installation' | 'digest'>) => Finding | undefined;

/** The whole state directory, once its sessions have been read. */
export interface Survey {
  installation: Installation;
  /** The names in each directory that holds a sessions.json. */
  directories: ReadonlyMap<string, readonly string[]>;
  /** The live transcripts that no readable row refers to. */
  strays: readonly Transcript[];
  links: ExaminedLink[];
  /** Of the last day. */
  account: Account;
  /** A session's transcript, and the place there of its latest failure. */
  failedAt(session: Session): Spot & { file: string };
  now: number;
  signal?: AbortSignal;
}

export type StateCheck = (survey: Survey) => Finding[] | Promise<Finding[]>;

export const spotOf = ({ line, entryId }: Partial<Spot> = {}): Pick<Finding, 'line' | 'entryId'> => ({ line, entryId });

export const andMore = ({ count }: Tally<unknown>): string => (count > 1 ? t` ${count - 1} more follow.` : '');

/** Only OpenClaw's files can be changed under a running gateway. */
export const whileStopped = ({ detection }: Installation): string =>
  detection.owner === 'openclaw' ? t`With the gateway stopped` : t`While nothing is writing`;

/** `2026-03-16 09:10 UTC`. A finding's text stays the same as time passes, and wherever it is sent. */
export const utcMinute = (time: number): string => `${new Date(time).toJSON()?.slice(0, 16).replace('T', ' ')} UTC`;
