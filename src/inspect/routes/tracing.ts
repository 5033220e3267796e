import type { Session } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import { plainId } from '../../rules/identity-links.ts';
import type { SeenSender } from '../../rules/turns/senders.ts';
import type { ChatLine } from './chat-lines.ts';
import type { SenderEvidence } from './sender-evidence.ts';

export async function withInferredSenders(
  session: Session,
  transcript: Transcript,
  turns: ChatLine[],
  evidence: SenderEvidence,
  signal?: AbortSignal,
): Promise<ChatLine[]> {
  const unnamed = turns.filter(({ kind }) => kind === 'unknown');
  const times = unnamed.map(({ at }) => at);
  const inferences = await evidence.inferSenders(session, transcript, times, signal);
  const inferenceOf = new Map(unnamed.map((turn, index) => [turn, inferences[index]]));
  return turns.map((turn) => {
    const { sender, channel, source } = inferenceOf.get(turn) ?? {};
    if (sender) return { ...turn, kind: 'person', sender: { ...sender, name: sender.names[0] }, inferredFrom: source };
    return channel === 'webchat' ? { ...turn, kind: 'operator' } : channel ? { ...turn, sender: { channel } } : turn;
  });
}

/** A collected batch may give only a name, which counts if exactly one sender goes by it. */
export function withIds(turns: ChatLine[], senders: readonly SeenSender[]): ChatLine[] {
  return turns.map((turn) => {
    const name = turn.sender?.id === undefined ? turn.sender?.name : undefined;
    const [namesake, another] = name === undefined ? [] : senders.filter(({ names }) => names.includes(name));
    return namesake && !another ? { ...turn, sender: { ...namesake, name }, inferredFrom: 'the name' } : turn;
  });
}

/** The turns up to the last reset that kept nothing, and those after it. */
export function splitAtReset(turns: readonly ChatLine[]): [before: ChatLine[], since: ChatLine[]] {
  const start = turns.findLastIndex(({ kind, keeps }) => kind === 'reset' && keeps === 0) + 1;
  return [turns.slice(0, start), turns.slice(start)];
}

/** Those who spoke in these turns, and any earlier ones that the doctor has met. */
export function sendersOf(turns: readonly ChatLine[], examined: readonly SeenSender[]): SeenSender[] {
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
