import * as z from 'zod';
import type { LogEvent } from '../../model/event.ts';
import { t } from '../../model/language.ts';
import { fold } from '../../model/lenient.ts';
import { coalesced } from '../../model/observable.ts';
import { originOf, type Session } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import { breathe, MINUTE, SECOND } from '../../model/time.ts';
import { distinctId, type Member, membersOf, type Peer, plainId, splitPeer } from '../../rules/identity-links.ts';
import { channelOfKey, kindOf, mainKey, restOfKey } from '../../rules/keys.ts';
import { dmScopeOf } from '../../rules/routing.ts';
import type { SeenSender, Senders } from '../../rules/turns/senders.ts';
import { fileVersion } from '../../storage/files.ts';
import type { Installation } from '../../storage/installation.ts';
import { readForward } from '../../storage/line-reader.ts';
import { trajectoryOf } from '../../storage/trajectory.ts';
import { LogReader } from '../logs/reader.ts';
import { sifted } from '../transcripts/sifting.ts';
import { withChannel } from './channel.ts';
import { isSamePeer, originSender } from './senders.ts';

const MOST_LOG_EVENTS = 20_000;
/** A message is stored with the time its channel gave it. The gateway meets it up to this much later. */
const LATEST_MS = 2 * MINUTE;
const EARLIEST_MS = 2 * SECOND;

/** What other records say of a turn. Without a `sender`, at most its channel is known. */
interface InferredSender {
  channel?: string;
  sender?: Peer & { names: string[] };
  source?: string;
}

/** Pairs turns with arrivals in order, each arrival with one turn. */
function pairUp(times: readonly (number | undefined)[], arrivals: readonly Pickup[]): (Pickup | undefined)[] {
  let next = 0;
  return times.map((time) => {
    if (time === undefined) return undefined;
    while ((arrivals[next]?.at ?? Infinity) < time - EARLIEST_MS) next++;
    // One from before the turn was sent is only its own if the clocks differ, and then no better one follows closely.
    const arrival = arrivals[next];
    const following = arrivals[next + 1];
    if (arrival && following && Math.abs(following.at - time) < time - arrival.at) next++;
    return (arrivals[next]?.at ?? Infinity) <= time + LATEST_MS ? arrivals[next++] : undefined;
  });
}

function arrivalOf({ ts, channel, from }: LogEvent): Pickup {
  return { at: Date.parse(ts), channel: `${channel}`, id: from === null ? undefined : splitPeer(from).id };
}

/** Infers who sent the turns that a release stores without a sender: from its log, trajectory, row and config. */
export class SenderEvidence {
  private readonly log: LogReader;
  private readonly members: Member[];
  private readonly logged = new Map<string | null, Pickup[]>();
  private logRead?: Promise<void>;
  private readonly readLog = coalesced(() => this.readNewEvents());

  private constructor(private readonly installation: Installation) {
    this.log = new LogReader(installation, { matching: /message received/, limit: MOST_LOG_EVENTS });
    this.members = membersOf(installation.config.settings);
  }

  /** Given the `previous` ones, reads only what the log has gained since. */
  static of(installation: Installation, previous?: SenderEvidence): SenderEvidence {
    const evidence =
      previous?.installation.config === installation.config ? previous : new SenderEvidence(installation);
    evidence.logRead = undefined;
    return evidence;
  }

  /** Whether the key is one that the config can lead several senders to. */
  mayBeShared({ key, agentId }: Session): boolean {
    const { config, profile } = this.installation;
    const isMain = key === mainKey(agentId, config.settings, profile);
    return isMain
      ? dmScopeOf(config.settings, profile) === 'main' || config.settings.session?.scope === 'global'
      : this.linkedTo(key).length > 1;
  }

  /** One for each of the times at which a turn without a sender was stored. */
  async inferSenders(
    session: Session,
    transcript: Transcript,
    times: readonly (number | undefined)[],
    signal?: AbortSignal,
  ): Promise<InferredSender[]> {
    const latest = originSender(session);
    if (!this.mayBeShared(session) && latest && fold(session.key).includes(`:${plainId(latest.id)}`)) {
      return times.map(() => ({ channel: latest.channel, sender: latest, source: t`the session key` }));
    }
    if (this.installation.profile.senders.recordsDirectSenders) return times.map(() => ({}));
    this.logRead ??= this.readLog();
    await this.logRead;
    const logged = pairUp(times, this.logged.get(session.key) ?? []);
    const started = pairUp(times, await readRunStarts(transcript, signal));
    return times.map((_, index) => {
      const isLatest = index === times.length - 1;
      const arrival = logged[index] ?? started[index];
      const channel = arrival?.channel ?? (isLatest ? originOf(session.row)?.provider : undefined);
      const found = (sender: Peer, source: string): InferredSender => {
        const names = latest && isSamePeer(sender, latest) ? latest.names : [];
        return { channel, sender: { id: sender.id, channel, names }, source };
      };
      if (arrival?.id) return found({ id: arrival.id }, t`the log`);
      if (isLatest && latest && latest.channel === channel) return found(latest, t`the row's origin`);
      const [member, another] = this.linkedTo(session.key).filter((one) => channel && one.channel === channel);
      const witness = logged[index] ? 'log' : 'trajectory';
      return member && !another ? found(member, t`the ${witness} and the link`) : { channel };
    });
  }

  /** A transcript's recorded senders, and those that can be inferred. */
  async sendersOf(
    session: Session,
    transcript: Transcript,
    { senders: stored, unnamedTurns: turns }: Senders,
    signal?: AbortSignal,
  ): Promise<{ senders: SeenSender[]; untracedTurns: number }> {
    const recorded = stored.map((sender) => withChannel(sender, session, this.installation.config.settings));
    if (turns.length === 0 || kindOf(session.key, session.row) !== 'main' || !this.isWorthAsking(session)) {
      return { senders: recorded, untracedTurns: 0 };
    }
    const times = turns.map(({ at }) => at);
    const inferences = await this.inferSenders(session, transcript, times, signal);
    const senders = new Map(recorded.map((sender) => [distinctId(sender), sender]));
    for (const [index, { sender, source }] of inferences.entries()) {
      if (!sender) continue;
      const inferred: SeenSender = { ...sender, turns: 0, first: turns[index], inferredFrom: source };
      const known = senders.get(plainId(sender.id)) ?? inferred;
      senders.set(plainId(sender.id), { ...known, turns: known.turns + 1 });
    }
    const untraced = inferences.filter(({ sender, channel }) => !sender && channel !== 'webchat');
    return { senders: [...senders.values()], untracedTurns: this.mayBeShared(session) ? untraced.length : 0 };
  }

  /** The main session was shared until `dmScope` changed, and still holds those turns. */
  private isWorthAsking(session: Session): boolean {
    return restOfKey(session.key) === 'main' || this.mayBeShared(session);
  }

  private linkedTo(key: string): Member[] {
    const name = /:(?:direct|dm):([^:]+)/.exec(key)?.[1];
    const channel = channelOfKey(key);
    return this.members.filter(
      (member) => fold(member.name) === name && (!channel || (member.channel ?? channel) === channel),
    );
  }

  private async readNewEvents(): Promise<void> {
    // The log is only a second witness, and may well belong to another user.
    const events = await this.log.read().catch(() => []);
    for (const event of events.filter(({ event: name }) => name === 'message.received')) {
      const arrivals = this.logged.get(event.sessionKey) ?? [];
      if (arrivals.push(arrivalOf(event)) > MOST_LOG_EVENTS) arrivals.shift();
      this.logged.set(event.sessionKey, arrivals);
    }
  }
}

/** The moment at which a gateway took up a message. */
interface Pickup {
  at: number;
  channel: string;
  id?: string;
}

const MOST_CACHED = 200;

const runStartSchema = z.object({
  type: z.literal('session.started'),
  ts: z.string(),
  data: z.object({ trigger: z.literal('user'), messageProvider: z.string() }),
});

const cache = new Map<string, { version: string; starts: Pickup[] }>();

/** The trajectory beside a transcript names the channel of each run, in one short line among very long ones. */
async function readRunStarts(transcript: Transcript, signal?: AbortSignal): Promise<Pickup[]> {
  if (!transcript.file.endsWith('.jsonl')) return [];
  const file = trajectoryOf(transcript.file);
  const version = fileVersion(file);
  const cached = cache.get(file);
  if (cached?.version === version) return cached.starts;
  const starts: Pickup[] = [];
  for (const { bytes } of readForward(file)) {
    for (const { entry } of bytes ? sifted(bytes, /"session\.started"/g) : []) {
      const { data: start } = runStartSchema.safeParse(entry);
      if (start) starts.push({ at: Date.parse(start.ts), channel: start.data.messageProvider });
    }
    await breathe(signal);
  }
  if (cache.size >= MOST_CACHED) cache.clear();
  cache.set(file, { version, starts });
  return starts;
}
