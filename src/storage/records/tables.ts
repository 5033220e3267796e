import { asFailure } from '../../model/errors.ts';
import type { Unchecked } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import { NEWER, NEWER_WORDS, newerForm } from '../../model/newer.ts';
import type { Database } from '../sqlite/database.ts';
import { asText, type Parameter } from '../sqlite/driver.ts';
import { DATABASE_BUSY } from '../sqlite/failures.ts';

/** Every release that was checked makes these at its first start. */
const ALWAYS_THERE = ['channel_ingress_events', 'delivery_queue_entries', 'cron_jobs'];

type Kinds = Record<string, 'text' | 'number'>;
type RowOf<Columns extends Kinds> = { [Name in keyof Columns]?: Columns[Name] extends 'text' ? string : number };

/** Reads tables that a release may lack, or have in another layout. One that cannot be read never hides the others. */
export class Tables {
  readonly unread: Unchecked[] = [];

  constructor(readonly database: Database) {}

  /** `rest` follows the table's name. A column that is missing, or holds another type, reads as absent. */
  rows<Columns extends Kinds>(
    table: string,
    columns: Columns,
    rest = '',
    ...parameters: Parameter[]
  ): RowOf<Columns>[] {
    const { database } = this;
    try {
      if (!database.has(table)) {
        if (ALWAYS_THERE.includes(table) && database.isNewer()) throw newerForm(t`It is stored`, t`it is not found`);
        return [];
      }
      const selected = Object.entries(columns).flatMap(([name, kind]) => {
        if (!database.has(table, name)) return [];
        return `${kind === 'text' ? asText(name) : `CASE WHEN typeof(${name}) IN ('integer', 'real') THEN ${name} + 0.0 END`} AS "${name}"`;
      });
      const rows = database.all<object>(`SELECT ${selected} FROM ${table} t ${rest}`, ...parameters);
      return rows.map(
        (row) => Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null)) as RowOf<Columns>,
      );
    } catch (error) {
      const { code, message } = asFailure(error, database.file);
      if (code === DATABASE_BUSY) throw error;
      const what = t`the gateway's table ${table}`;
      const why = code === NEWER || /syntax error/.test(message) ? t`Its layout is ${NEWER_WORDS}.` : message;
      if (!this.unread.some((known) => known.what === what)) this.unread.push({ what, why });
      return [];
    }
  }
}

export const inJson = (column: string, path: string): string =>
  `CASE WHEN json_valid(t.${column}) THEN json_extract(t.${column}, '$.${path}') END`;
