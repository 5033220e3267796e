import type { Finding } from '../model/finding.ts';
import { t } from '../model/language.ts';
import { isRecord } from '../model/lenient.ts';
import type { Session } from '../model/session.ts';

const LONGEST_SHOWN = 40;

/** Names the fields of a row that were not read as they are stored. OpenClaw is not as forgiving. */
export function mistypedFields(stored: unknown, { key, store, row }: Session): Finding | undefined {
  if (stored === row || !isRecord(stored)) return undefined;
  const fields = Object.entries(stored).filter(([name, value]) => typeof value !== 'object' && value !== row[name]);
  if (fields.length === 0) return undefined;
  const described = fields.map(([name, value]) => {
    const shown = `${value}`.length > LONGEST_SHOWN ? t`a long text` : JSON.stringify(value);
    return t`${name} is ${shown}, which is ${row[name] === undefined ? t`ignored` : t`read as ${row[name]}`}`;
  });
  return {
    code: 'mistyped-field',
    severity: 'warning',
    message: t`In the row of ${key}, ${described.join('; ')}.`,
    fix: t`While nothing is writing, correct the row: numbers go without quotes, and times are milliseconds since 1970.`,
    file: store,
    sessionKey: key,
  };
}
