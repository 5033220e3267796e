import { asFailure } from '../model/errors.ts';
import type { Session } from '../model/session.ts';
import type { Listing, SessionSource, Transcript, Unsubscribe } from '../model/source.ts';
import { SECOND } from '../model/time.ts';
import { agentOfKey, DEFAULT_AGENT } from '../rules/keys.ts';
import { cached } from './cached.ts';
import type { GatewayClient } from './client.ts';
import type { ListedRow } from './protocol.ts';
import { fetchSessionRow } from './session.ts';
import { GatewayTranscript } from './transcript.ts';

const PAGE_ROWS = 500;
const MAX_AGE_MS = 30 * SECOND;

/** The sessions of every agent, read over a gateway's API. */
export class GatewaySource implements SessionSource {
  readonly kind = 'gateway';
  readonly can = { readFiles: false, takeEngineWrites: false };
  readonly agentId = DEFAULT_AGENT;
  private listing: Listing = { sessions: [], problems: [] };
  private readonly sessions: () => Promise<Session[]>;

  constructor(
    readonly client: GatewayClient,
    readonly location: string,
  ) {
    const ask = async (): Promise<Session[]> => {
      const rows = (await Promise.all([this.rows({}), this.rows({ archived: true })])).flat();
      return [...new Map(rows.map((row) => [row.key, this.sessionOf(row)])).values()];
    };
    this.sessions = cached(client, ask, () => MAX_AGE_MS);
  }

  /** While the gateway is away, the last list stands, with the reason beside it. */
  async list(): Promise<Listing> {
    try {
      await this.client.connect();
      const sessions = await this.sessions();
      if (sessions !== this.listing.sessions || this.listing.problems.length > 0)
        this.listing = { sessions, problems: [] };
    } catch (error) {
      const { code, message, hint } = asFailure(error);
      if (message !== this.listing.problems[0]?.message) {
        const problem = { code, severity: 'error', message, fix: hint, file: this.location } as const;
        this.listing = { ...this.listing, problems: [problem] };
      }
    }
    return this.listing;
  }

  async fullRow(key: string): Promise<unknown> {
    return fetchSessionRow(this.client, key);
  }

  transcript(session: Session): Transcript {
    return new GatewayTranscript(this.client, session);
  }

  async earlierTranscripts(): Promise<Transcript[]> {
    return [];
  }

  async allTranscripts(): Promise<Transcript[]> {
    return this.listing.sessions.map((session) => this.transcript(session));
  }

  watch(onChange: () => void): Unsubscribe {
    return this.client.subscribe(({ type }) => type === 'chat' || onChange());
  }

  close(): void {
    this.client.close();
  }

  private async rows(filter: object): Promise<ListedRow[]> {
    const rows: ListedRow[] = [];
    for (let offset = 0; ; ) {
      const params = { limit: PAGE_ROWS, offset, includeGlobal: true, includeUnknown: true, ...filter };
      const page = await this.client.call('sessions.list', params);
      rows.push(...page.sessions);
      if (!page.hasMore || (page.nextOffset ?? 0) <= offset) return rows;
      offset = page.nextOffset ?? offset;
    }
  }

  private sessionOf({ key, agentId, ...row }: ListedRow): Session {
    const archivedAt = row.archived ? (row.archivedAt ?? row.updatedAt) : undefined;
    return {
      key,
      agentId: agentId ?? agentOfKey(key) ?? this.agentId,
      store: this.location,
      row: { ...row, archivedAt },
    };
  }
}
