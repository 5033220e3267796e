import { parseLine, type StoredLine } from '../model/entry.ts';
import { t } from '../model/language.ts';
import { blocksOf, textOf } from '../model/message.ts';
import type { Session } from '../model/session.ts';
import type { Chunk, Transcript, Unsubscribe } from '../model/source.ts';
import { MINUTE } from '../model/time.ts';
import type { GatewayClient } from './client.ts';
import { concernsSession } from './events.ts';
import type { ShownMessage } from './protocol.ts';
import { ownerParams } from './session.ts';

const PAGE = { limit: 100, maxChars: 200_000 };
/** The most that a release without pages gives. */
const ONLY_PAGE = { ...PAGE, limit: 1000 };
const MOST_PAGES = 10_000;
const MOST_CHARS = 2_000_000;
const BOUNDARIES = ['reset', 'compaction'];

const idOf = (message: ShownMessage | undefined): string | undefined =>
  message && (message.__openclaw?.id ?? `${message.role}-${message.timestamp}`);

function lineOf(message: ShownMessage, parent: ShownMessage | undefined, position: number): StoredLine {
  const boundary = BOUNDARIES.find((kind) => kind === message.__openclaw?.kind);
  const links = {
    id: idOf(message),
    parentId: idOf(parent) ?? null,
    timestamp: message.__openclaw?.recordTimestampMs ?? message.timestamp,
  };
  return parseLine(JSON.stringify({ type: boundary ?? 'message', ...links, ...(!boundary && { message }) }), position);
}

/** A session's history as the gateway shows it: messages since the last reset, without the entries between them. */
export class GatewayTranscript implements Transcript {
  readonly status = 'live';
  readonly sessionId: string;
  readonly sessionKey: string;
  readonly file: string;

  constructor(
    private readonly client: GatewayClient,
    private readonly session: Session,
  ) {
    const { key, row, store } = session;
    [this.sessionId, this.sessionKey, this.file] = [row.sessionId ?? key, key, store];
  }

  /** The gateway does not tell. */
  size(): undefined {
    return undefined;
  }

  async *backward(before = Infinity): AsyncIterable<StoredLine[]> {
    // A message is given out only once the one before it is known, which may be its parent or its other half.
    let held: ShownMessage | undefined;
    let position = Number.MAX_SAFE_INTEGER;
    const release = (parent?: ShownMessage): StoredLine[] => {
      position = held?.__openclaw?.seq ?? position - 1;
      return held && position < before ? [lineOf(held, parent, position)] : [];
    };
    for await (const page of this.pages()) {
      const lines: StoredLine[] = [];
      for (const message of page) {
        if (held && idOf(held) === idOf(message)) {
          held = { ...held, content: [...blocksOf(message.content), ...blocksOf(held.content)] };
        } else {
          lines.push(...release(message));
          held = message;
        }
      }
      yield lines;
    }
    yield release();
  }

  /** The API pages from the end only. */
  async *chunks(): AsyncIterable<Chunk> {
    const batches: StoredLine[][] = [];
    for await (const batch of this.backward()) batches.unshift(batch.toReversed());
    for (const batch of batches) yield { bytes: Buffer.from(batch.map(({ text }) => `${text}\n`).join('')) };
  }

  watch(onChange: () => void): Unsubscribe {
    return this.client.subscribe((event) => concernsSession(event, this.sessionKey) && onChange());
  }

  /** Newest first. Offsets count from the end, so a message that arrives meanwhile makes pages overlap. */
  private async *pages(): AsyncGenerator<ShownMessage[]> {
    const given = new Set<string>();
    const nameOf = (message: ShownMessage): string => `${idOf(message)} ${blocksOf(message.content)[0]?.type}`;
    const session = { sessionKey: this.sessionKey, ...ownerParams(this.session) };
    let place: { offset: number } | { cursor: string } = { offset: 0 };
    for (let pages = 0; pages < MOST_PAGES; pages++) {
      const paging: object = this.client.rules.pagesHistory ? { ...place, ...PAGE } : ONLY_PAGE;
      const page = await this.client.look('chat.history', { ...session, ...paging }, MINUTE);
      const fresh = page.messages.filter((message) => !given.has(nameOf(message)));
      for (const message of fresh) given.add(nameOf(message));
      yield await Promise.all(fresh.reverse().map((message) => this.whole(message, session)));
      const { olderCursor: cursor, nextOffset: offset = 0, hasMore, windowReset } = page;
      if (windowReset && 'cursor' in place) place = { offset: 0 };
      else if (cursor && !('cursor' in place && place.cursor === cursor)) place = { cursor };
      else if (hasMore && 'offset' in place && offset > place.offset) place = { offset };
      else return;
    }
  }

  /** A page has only a reference to a large message. Its words are the gateway's, and must not pass for the sender's. */
  private async whole(message: ShownMessage, session: object): Promise<ShownMessage> {
    const { id, truncated } = message.__openclaw ?? {};
    if (!truncated) return message;
    const params = { ...session, messageId: id, maxChars: MOST_CHARS };
    const answer = id ? await this.client.look('chat.message.get', params, MINUTE).catch(() => undefined) : undefined;
    if (answer?.message)
      return { ...answer.message, __openclaw: { ...answer.message.__openclaw, ...message.__openclaw } };
    const isReference = textOf(message.content).length < PAGE.maxChars / 2;
    return isReference ? { ...message, role: 'gateway', content: t`(a message too large to be served)` } : message;
  }
}
