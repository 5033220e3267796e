import type { Session } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import { plainId } from '../../rules/identity-links.ts';
import type { SeenSender } from '../doctor/scan/digest.ts';
import type { SenderEvidence } from './sender-evidence.ts';
import type { Utterance } from './turns.ts';

export async function withInferredSenders(
  session: Session,
  transcript: Transcript,
  turns: Utterance[],
  evidence: SenderEvidence,
  signal?: AbortSignal,
): Promise<Utterance[]> {
  const unnamed = turns.filter(({ kind }) => kind === 'unknown');
  const times = unnamed.map(({ at }) => at);
  const testimonies = await evidence.testify(session, transcript, times, signal);
  const testimonyOf = new Map(unnamed.map((turn, index) => [turn, testimonies[index]]));
  return turns.map((turn) => {
    const { sender, channel, source } = testimonyOf.get(turn) ?? {};
    if (sender) return { ...turn, kind: 'person', sender: { ...sender, name: sender.names[0] }, inferredFrom: source };
    return channel === 'webchat' ? { ...turn, kind: 'operator' } : channel ? { ...turn, sender: { channel } } : turn;
  });
}

/** A collected batch may give only a name, which counts if exactly one sender goes by it. */
export function withIds(turns: Utterance[], senders: readonly SeenSender[]): Utterance[] {
  return turns.map((turn) => {
    const name = turn.sender?.id === undefined ? turn.sender?.name : undefined;
    const [namesake, another] = name === undefined ? [] : senders.filter(({ names }) => names.includes(name));
    return namesake && !another ? { ...turn, sender: { ...namesake, name }, inferredFrom: 'the name' } : turn;
  });
}

/** The turns up to the last reset that kept nothing, and those after it. */
export function splitAtReset(turns: readonly Utterance[]): [before: Utterance[], since: Utterance[]] {
  const start = turns.findLastIndex(({ kind, keeps }) => kind === 'reset' && keeps === 0) + 1;
  return [turns.slice(0, start), turns.slice(start)];
}

/** Those who spoke in these turns, and any earlier ones that the doctor has met. */
export function sendersOf(turns: readonly Utterance[], examined: readonly SeenSender[]): SeenSender[] {
  const senders = new Map<string, SeenSender>();
  for (const { sender, inferredFrom } of turns) {
    if (sender?.id === undefined) continue;
    const { id, name, channel, channelInferred } = sender;
    const known = senders.get(plainId(id)) ?? { id, channel, channelInferred, inferredFrom, names: [], turns: 0 };
    const names = name === undefined ? known.names : [...known.names.filter((other) => other !== name), name];
    senders.set(plainId(id), { ...known, names, turns: known.turns + 1 });
  }
  return [...examined.filter(({ id }) => !senders.has(plainId(id))), ...senders.values()];
}
