import { isSameItems } from '../../model/collections.ts';
import { asFailure } from '../../model/errors.ts';
import type { Finding } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import { isSameJson } from '../../model/lenient.ts';
import { NEWER } from '../../model/newer.ts';
import { isSameRow, type Session } from '../../model/session.ts';
import type { Listing, ListScope } from '../../model/source.ts';
import { STORE_ELSEWHERE } from '../../model/source.ts';
import { breathe, elapsedMs } from '../../model/time.ts';
import type { Database } from './database.ts';
import { requireHere } from './database.ts';
import { DATABASE_BUSY } from './failures.ts';
import { lookUp } from './lookup.ts';
import { type NodeRow, selectNewestRows, selectOutlines, selectRows, selectRowsAbout } from './row-queries.ts';

const LAST_CHECKED_SCHEMA = 23;
const PAGE_ROWS = 80;
/** Commits need not come in the order of their times, and one may change a row without moving its time. */
const ALWAYS_REREAD = 20;
/** The pace of the sweep, which takes well under one part in a hundred of a core. */
const SWEEP = { rowsPerMs: 2, fewest: 500, most: 5000 };

type Marks = { epoch: string; version: string; newestUpdate: number; lastId: number };

/**
 * Lists `session_nodes`. A gateway commits many times a turn, so after the first time only the rows that indexes
 * point to are read. A slow sweep over the keys and lengths of all rows finds a change that no index shows.
 */
export class RowReader {
  private rows = new Map<number, NodeRow>();
  private listing: Listing = { sessions: [], problems: [] };
  /** The state of the database when it was last read without an error. */
  private read?: Marks;
  private sweep = { after: 0, rowsLeft: 0, at: 0 };
  private hasChanged = false;
  private release?: string;

  constructor(
    private readonly database: Database,
    private readonly agentId: string,
    private readonly scope?: ListScope,
  ) {}

  /** The same object as last time if nothing differs. Rows that lie before any damage are still listed. */
  async list(): Promise<Listing> {
    const { file } = this.database;
    const problems: Finding[] = [];
    try {
      if (this.database.exists()) {
        await this.update();
        problems.push(...this.schemaNote());
      } else this.forget();
    } catch (error) {
      const { code, message, hint: fix } = asFailure(error, file);
      // A lock passes, and the sessions should not blink away meanwhile.
      if (code !== DATABASE_BUSY) this.read = undefined;
      const hasOwnCode = ['corrupt-store', NEWER, STORE_ELSEWHERE].includes(code);
      problems.push({ code: hasOwnCode ? code : 'unreadable-file', severity: 'error', message, fix, file });
    }
    const earlier = this.listing.problems.filter(({ sessionKey }) => sessionKey === undefined);
    if (this.hasChanged || !isSameJson(problems, earlier)) this.publish(problems);
    return this.listing;
  }

  private publish(problems: Finding[]): void {
    const sessions: Session[] = [];
    for (const { session, problem } of this.rows.values()) {
      if (session) sessions.push(session);
      if (problem) problems.push(problem);
    }
    const isSame = isSameItems(sessions, this.listing.sessions) && isSameJson(problems, this.listing.problems);
    if (!isSame || this.release !== this.listing.release) this.listing = { sessions, problems, release: this.release };
    this.hasChanged = false;
  }

  private forget(): void {
    this.hasChanged ||= this.rows.size > 0;
    [this.rows, this.read] = [new Map(), undefined];
  }

  private schemaNote(): Finding[] {
    const { file } = this.database;
    const version = this.database.schema();
    if (version <= LAST_CHECKED_SCHEMA) return [];
    const message = t`${file} has schema ${version}, and clawscope was checked up to ${LAST_CHECKED_SCHEMA}. Its sessions read well, but something new may be missed.`;
    return [{ code: NEWER, severity: 'info', message, fix: t`Update clawscope.`, file }];
  }

  private async update(): Promise<void> {
    const { database, read } = this;
    const [version, epoch] = [database.version(), database.epoch()];
    if (read?.version !== version) {
      requireHere(database);
      const newestUpdate = Math.min(Date.now(), this.numbers('max(updated_at)', 'session_nodes')[0] ?? 0);
      const [lastId = 0] = this.numbers('max(rowid)', 'session_nodes');
      if (read?.epoch === epoch && !this.scope) await this.readChanged(read);
      else await this.readAfresh();
      this.read = { epoch, version, newestUpdate, lastId };
    }
    if (this.sweep.rowsLeft > 0) await this.sweepOn();
  }

  private async readAfresh(): Promise<void> {
    const before = this.rows;
    this.release = this.database.release();
    this.forget();
    this.sweep.rowsLeft = 0;
    try {
      for await (const page of this.pages()) for (const row of page) this.keep(row, before.get(row.id));
    } catch (error) {
      if (asFailure(error).code === DATABASE_BUSY) this.rows = before;
      throw error;
    } finally {
      this.hasChanged = true;
    }
  }

  private async *pages(): AsyncGenerator<NodeRow[]> {
    const { database, agentId, scope } = this;
    if (scope === 'outlines')
      yield selectOutlines(database, agentId).map((session, id) => ({ id, bytes: 0, key: session.key, session }));
    else if (scope && 'newest' in scope) yield selectNewestRows(database, agentId, scope.newest);
    else if (scope) yield selectRowsAbout(database, agentId, scope.about);
    for (let after: number | undefined = 0; !scope && after !== undefined; await breathe()) {
      database.shareTransaction();
      const page = selectRows(
        database,
        agentId,
        `session_nodes WHERE rowid > ? ORDER BY rowid LIMIT ${PAGE_ROWS}`,
        after,
      );
      yield page;
      after = page.at(-1)?.id;
    }
  }

  private async readChanged(since: Marks): Promise<void> {
    // A trigger marks each row that is written as unchecked, until the gateway has checked it.
    const unchecked = this.database.has('session_nodes', 'entry_valid')
      ? this.numbers('rowid', `session_nodes WHERE entry_valid = 0 LIMIT ${PAGE_ROWS}`)
      : [];
    await this.reread([
      ...this.numbers('rowid', `session_nodes ORDER BY updated_at DESC LIMIT ${ALWAYS_REREAD}`),
      ...this.numbers('rowid', 'session_nodes WHERE updated_at > ?', since.newestUpdate),
      ...this.numbers('rowid', 'session_nodes WHERE rowid > ?', since.lastId),
      ...unchecked,
    ]);
    if (this.numbers('count(*)', 'session_nodes')[0] !== this.rows.size) {
      const stored = new Set(this.numbers('rowid', 'session_nodes'));
      for (const id of this.rows.keys()) if (!stored.delete(id)) this.drop(id);
      await this.reread([...stored]);
    }
    this.sweep.rowsLeft = this.rows.size;
  }

  private async sweepOn(): Promise<void> {
    const { after, rowsLeft, at } = this.sweep;
    const now = elapsedMs();
    const count = Math.round(Math.max(SWEEP.fewest, Math.min(SWEEP.most, (now - at) * SWEEP.rowsPerMs)));
    const lengths = this.database.tuples<[id: number, bytes: number, key: string]>(
      'rowid, octet_length(entry_json), session_key',
      'session_nodes WHERE rowid > ? ORDER BY rowid LIMIT ?',
      after,
      count,
    );
    await this.reread(
      lengths
        .filter(([id, bytes, key]) => this.rows.get(id)?.bytes !== bytes || this.rows.get(id)?.key !== key)
        .map(([id]) => id),
    );
    this.sweep = { after: lengths[count - 1]?.[0] ?? 0, rowsLeft: rowsLeft - lengths.length, at: now };
  }

  private async reread(wanted: number[]): Promise<void> {
    const ids = [...new Set(wanted)];
    for (let start = 0; start < ids.length; start += PAGE_ROWS) {
      const page = `[${ids.slice(start, start + PAGE_ROWS)}]`;
      const rows = selectRows(this.database, this.agentId, lookUp('session_nodes', 'rowid'), page);
      for (const row of rows) this.keep(row, this.rows.get(row.id));
      await breathe();
    }
  }

  /** A session that has not changed stays the same object. */
  private keep(row: NodeRow, known: NodeRow | undefined): void {
    const isSame = known && isSameRow(known.session, row.session) && known.problem?.message === row.problem?.message;
    this.rows.set(row.id, isSame ? { ...row, session: known.session } : row);
    this.hasChanged ||= !isSame;
  }

  private drop(id: number): void {
    this.rows.delete(id);
    this.hasChanged = true;
  }

  private numbers(column: string, from: string, ...parameters: number[]): number[] {
    return this.database.tuples<[number | null]>(column, from, ...parameters).map(([value]) => value ?? 0);
  }
}
