import { asFailure } from '../model/errors.ts';
import type { Served } from '../model/served.ts';
import type { Session } from '../model/session.ts';
import type { Listing, SessionSource, Transcript, Unsubscribe } from '../model/source.ts';
import { MINUTE, SECOND } from '../model/time.ts';
import { agentOfKey, DEFAULT_AGENT } from '../rules/keys.ts';
import { Cached } from './cached.ts';
import type { GatewayClient } from './client.ts';
import { isTurnEnding } from './events.ts';
import type { ListedRow } from './protocol.ts';
import { GatewayAnswers } from './served.ts';
import { fetchSessionRow } from './session.ts';
import { GatewayTranscript } from './transcript.ts';

const PAGE_ROWS = 500;
/** Events bring the rows that change. This is for the changes that have none. */
const MAX_AGE_MS = 2 * MINUTE;
const PAGE_PATIENCE_MS = 20 * SECOND;

const nameOf = ({ agentId, key }: Session): string => `${agentId} ${key}`;

/** The sessions of every agent, read over a gateway's API. */
export class GatewaySource implements SessionSource {
  readonly kind = 'gateway';
  readonly can = { readFiles: false, takeEngineWrites: false };
  readonly agentId = DEFAULT_AGENT;
  readonly served: Served;
  private listing: Listing = { sessions: [], problems: [] };
  /** Resolves once `known` is complete. */
  private readonly listed: Cached<void>;
  /** Resolves once the rows in `unsure` have been asked for. */
  private readonly settled: Cached<void>;
  private known = new Map<string, Session>();
  /** The rows whose latest event may not be the last word. */
  private readonly unsure = new Map<string, Session>();
  private isListing = false;
  private hasChanged = false;

  constructor(
    readonly client: GatewayClient,
    readonly location: string,
  ) {
    this.served = new GatewayAnswers(client, location);
    this.listed = new Cached(
      client,
      () => this.listAll(),
      () => MAX_AGE_MS,
    );
    this.settled = new Cached(
      client,
      () => this.settle(),
      () => SECOND,
    );
    client.subscribe((event) => {
      if (event.type !== 'sessions') return;
      const session = event.row && this.keep(event.row);
      if (!session || this.isListing) this.listed.expire();
      if (session && event.row && isTurnEnding(event.row)) this.unsure.set(nameOf(session), session);
    });
  }

  /** While the gateway is away, the last list stands, with the reason beside it. */
  async list(): Promise<Listing> {
    try {
      await this.client.connect();
      await this.listed.read();
      await this.settled.read();
      if (this.hasChanged || this.listing.problems.length > 0)
        this.listing = { sessions: [...this.known.values()], problems: [] };
      this.hasChanged = false;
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
    return fetchSessionRow(this.client, this.listing.sessions.find((one) => one.key === key) ?? { key });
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
    return this.client.subscribe(({ type }) => (type === 'sessions' || type === 'connection') && onChange());
  }

  close(): void {
    this.client.close();
  }

  private async listAll(): Promise<void> {
    this.isListing = true;
    try {
      const rows = await this.rows({});
      const archived = this.client.rules.archives ? await this.rows({ archived: true }) : [];
      [this.known, this.hasChanged] = [new Map(), true];
      for (const row of [...rows, ...archived]) this.keep(row);
    } finally {
      this.isListing = false;
    }
  }

  private async settle(): Promise<void> {
    for (const [name, session] of [...this.unsure]) {
      const row = await fetchSessionRow(this.client, session);
      if (row) this.keep(row);
      if (this.unsure.get(name) === session && !(row && isTurnEnding(row))) this.unsure.delete(name);
    }
  }

  private keep(row: ListedRow): Session {
    const session = this.sessionOf(row);
    this.known.set(nameOf(session), session);
    this.hasChanged = true;
    return session;
  }

  private async rows(filter: object): Promise<ListedRow[]> {
    const rows: ListedRow[] = [];
    for (let offset = 0; ; ) {
      const params = { limit: PAGE_ROWS, offset, includeGlobal: true, includeUnknown: true, ...filter };
      const page = await this.client.look('sessions.list', params, PAGE_PATIENCE_MS);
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
