import { groupedBy } from '../../model/collections.ts';
import { asFailure } from '../../model/errors.ts';
import type { LogEvent } from '../../model/event.ts';
import type { Unchecked } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import { fold } from '../../model/lenient.ts';
import { grouped } from '../../model/numbers.ts';
import { briefError } from '../../model/provider-error.ts';
import type { Session } from '../../model/session.ts';
import { MINUTE } from '../../model/time.ts';
import { listedKey } from '../../rules/keys.ts';
import type { Installation } from '../../storage/installation.ts';
import { logFiles } from '../logs/files.ts';
import { factsOf } from '../logs/parse.ts';
import { LogReader } from '../logs/reader.ts';

/** A line of the log that may tell of a message's fate. Roles go by wording, so that any plugin's lines can have one. */
export interface Clue {
  at: number;
  role: 'sent' | 'turned-away' | 'send-failed' | 'no-reply' | 'retry' | 'config' | 'trouble';
  level: string;
  /** The whole line, in which to look for a chat's id. */
  text: string;
  /** What went wrong, without the ids around it. */
  quote: string;
  subsystem?: string;
  trace?: string;
  sessionKey?: string;
  sessionId?: string;
  facts: Record<string, string | undefined>;
}

const MOST_CLUES = 10_000;

/** Finds the few lines worth parsing. Short alternatives would slow the search. */
const TELLING =
  /Name":"(?:WARN|ERROR|FATAL)|level":"(?:warn|error|fatal)|outbound send ok|skipping group|pairing request|Blocked unauth|group message from/;

/** A healthy gateway warns of these all day. */
const ROUTINE = /"(?:slow (?:SQLite|session)|SQLite (?:reclamation|session write))/;

const FAILS = /fail|error|could ?n[o']t|unable|refus|reject|denied|timed? ?out|失败|错误|超时/i;
const SENDS = /\bsend|deliver|outbound|\breply failed|发送|回复失败/i;
/** These fail beside a reply, or after it, and say nothing of the reply itself. */
const BESIDE_THE_REPLY = /chat ?action|typing|reaction|preview|draft|\bentry [\w-]{8}|is draining|sessions_send/i;

function roleOf(sentence: string, level: string): Clue['role'] | undefined {
  if (/\bsend ok\b/.test(sentence)) return 'sent';
  if (/^skipping group|pairing request|^Blocked \w+ .*(?:sender|message)/.test(sentence)) return 'turned-away';
  if (/\bretry(?:ing)? \d+\/\d+|resubmitting attempt/.test(sentence)) return 'retry';
  if (!['warn', 'error', 'fatal'].includes(level)) return undefined;
  if (/invalid config|config (?:is )?invalid/i.test(sentence)) return 'config';
  if (/no queued reply payloads/.test(sentence)) return 'no-reply';
  const opening = sentence.slice(0, 100);
  return SENDS.test(opening) && FAILS.test(sentence) && !BESIDE_THE_REPLY.test(sentence) ? 'send-failed' : 'trouble';
}

const IDS = / ?\b(?:session(?:Key|Id)|runId|messageId|lane|duration(?:Ms)?|delayMs|channel|source)=\S+/g;

function quoteOf(sentence: string, facts: Clue['facts']): string {
  const inSentence = /\berror="(.*)"/s.exec(sentence)?.[1];
  const logged =
    facts.rawErrorPreview ?? inSentence ?? facts.err ?? (sentence.includes('error=') ? undefined : facts.error);
  const plain = sentence
    .replace(IDS, '')
    .replace(/ \{".*/s, '')
    .replace(/:$/, '');
  return briefError(inSentence ?? (logged && !plain.includes(logged) ? `${plain}: ${logged}` : plain));
}

function clueOf(event: LogEvent): Clue | [] {
  const { ts, level = 'info', subsystem, sessionId } = event;
  const sentence = event.message ?? event.event;
  // The engine's own failures are in its transcripts and its inbox, and a write's were told to whoever asked for it.
  const isToldElsewhere =
    /^(?:write\.|turn\.(?:failed|aborted)|tool\.failed|message\.dropped|unreadable$|console$)/.test(event.event);
  const role = isToldElsewhere ? undefined : roleOf(sentence, level);
  if (!role) return [];
  const facts = factsOf(event);
  return {
    at: Date.parse(ts),
    role,
    level,
    text: [sentence, ...Object.values(event.fields ?? {})].join(' '),
    quote: role === 'sent' ? '' : quoteOf(sentence, facts),
    subsystem,
    trace: event.trace_id ?? undefined,
    sessionKey: event.sessionKey ?? undefined,
    sessionId,
    facts,
  };
}

export const isAboutFailure = ({ level, text }: Clue): boolean => level !== 'warn' || FAILS.test(text);

/** The clues of a window, oldest first, and which session each is about. */
export class Clues {
  private readonly bySession: Map<string | undefined, Clue[]>;
  private readonly owners = new Map<string | undefined, string>();

  constructor(
    readonly all: readonly Clue[],
    readonly unread: Unchecked[] = [],
  ) {
    // Most lines of a turn name no session, and share their trace with one that does.
    for (const { trace, sessionKey, sessionId } of all) {
      const owner = sessionKey ? fold(listedKey(sessionKey)) : (this.owners.get(trace) ?? sessionId);
      if (trace && owner) this.owners.set(trace, owner);
    }
    this.bySession = groupedBy(all, (clue) => this.ownerOf(clue));
  }

  /** A session's key in lower case, or its id. */
  ownerOf({ sessionKey, sessionId, trace }: Clue): string | undefined {
    return sessionKey ? fold(listedKey(sessionKey)) : (sessionId ?? this.owners.get(trace));
  }

  of({ key, row }: Session, from = -Infinity, to = Infinity): Clue[] {
    const own = [fold(listedKey(key)), row.sessionId ?? ''].flatMap((name) => this.bySession.get(name) ?? []);
    return own.filter(({ at }) => from <= at && at <= to).sort((a, b) => a.at - b.at);
  }

  withRole(role: Clue['role']): Clue[] {
    return this.all.filter((clue) => clue.role === role);
  }
}

const NO_CLUES = new Clues([]);

/** Reads the log's window once, and after that only what is appended. */
export class ClueReader {
  private log?: { reader: LogReader; config: unknown; since: number };
  private clues = NO_CLUES;
  private reading = Promise.resolve(NO_CLUES);

  /** One read at a time, since each goes on from where the last one ended. */
  read(installation: Installation, since: number, signal?: AbortSignal): Promise<Clues> {
    const read = (): Promise<Clues> => this.readOn(installation, since, signal);
    this.reading = this.reading.then(read, read);
    return this.reading;
  }

  private async readOn(installation: Installation, since: number, signal?: AbortSignal): Promise<Clues> {
    const config = JSON.stringify([installation.config.settings.logging?.file, installation.detection.owner]);
    if (this.log?.config !== config || this.log.since > since + MINUTE) {
      this.log = {
        reader: new LogReader(installation, { matching: TELLING, except: ROUTINE, since, limit: MOST_CLUES }),
        config,
        since,
      };
      this.clues = NO_CLUES;
    }
    const { reader } = this.log;
    try {
      const added = (await reader.read(signal)).flatMap(clueOf);
      const all = [...this.clues.all, ...added].filter(({ at }) => at >= since).slice(-MOST_CLUES);
      this.log.since = since;
      const cut = {
        what: t`the older part of the log`,
        why: installation.can.readFiles
          ? t`Only its last ${grouped(MOST_CLUES)} telling lines are read.`
          : t`A gateway serves only its last megabyte.`,
      };
      if (added.length > 0 || reader.isCut || all.length < this.clues.all.length)
        this.clues = new Clues(all, reader.isCut ? [cut] : this.clues.unread);
      const hasLog =
        installation.detection.owner !== 'openclaw' ||
        !installation.can.readFiles ||
        logFiles(installation, 'openclaw').flat().length > 0 ||
        all.length > 0;
      return hasLog
        ? this.clues
        : new Clues([], [{ what: t`the gateway's log`, why: t`None was found. Set logging.file to where it is.` }]);
    } catch (error) {
      signal?.throwIfAborted();
      return new Clues(this.clues.all, [{ what: t`the gateway's log`, why: asFailure(error).message }]);
    }
  }
}
